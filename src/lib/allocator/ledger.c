#include "allocator/ledger.h"

#include "base/error.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(uintptr_t) == 8, "an id needs 64 bits");

#define ONE_SERIAL ((uintptr_t)1 << (ID_DEVICE_BITS + ID_PLACE_BITS))
#define NEVER_NULL ((uintptr_t)1 << 63)

void caulki_ledger_init(struct ledger *ledger, int device)
{
    /* Serial numbers start far apart, so that one allocator does not take another's ids for its own. */
    static atomic_uint ledgers;
    uintptr_t serial = hash_word(atomic_fetch_add(&ledgers, 1));
    *ledger = (struct ledger){.next_id = serial * ONE_SERIAL + (uintptr_t)device};
}

static SLOW_PATH int add_page(struct ledger *ledger)
{
    if (ledger->places >> ID_PLACE_BITS)
        return FAIL(CAULK_ERROR_OVERFLOW, "a device can have at most %zu blocks", ledger->places);
    size_t count = ledger->places / PAGE_RECORDS;
    if ((count & (count - 1)) == 0) {
        struct record **pages = realloc(ledger->pages, (count ? 2 * count : 1) * sizeof(struct record *));
        if (!pages)
            return FAIL_HOST_MEMORY("a block's record");
        ledger->pages = pages;
    }
    struct record *page = malloc(PAGE_RECORDS * sizeof *page);
    if (!page)
        return FAIL_HOST_MEMORY("a block's record");
    for (size_t i = PAGE_RECORDS; i-- > 0;) {
        page[i].id = 0;
        page[i].key = NULL;
        page[i].others = NULL;
        page[i].place = (uint32_t)(ledger->places + i);
        page[i].next_spare = ledger->spare;
        ledger->spare = &page[i];
    }
    ledger->pages[count] = page;
    ledger->places += PAGE_RECORDS;
    return 0;
}

int caulki_ledger_prepare(struct ledger *ledger, const struct caulk_request *request, const char *key,
                          struct record **record)
{
    int error = ledger->spare ? 0 : add_page(ledger);
    if (error)
        return error;
    struct record *spare = ledger->spare;
    if (!(spare->purpose = caulki_purposes_find(&ledger->purposes, request->purpose)))
        return FAIL_HOST_MEMORY("a block's purpose");
    if (ledger->addresses.capacity && !caulki_table_reserve(&ledger->addresses, 1))
        return FAIL_HOST_MEMORY("a block's address");
    if (key) {
        size_t size = strlen(key) + 1;
        if (!caulki_table_reserve(&ledger->keys, 1) || !(spare->key = malloc(size)))
            return FAIL_HOST_MEMORY("a block's key");
        memcpy(spare->key, key, size);
    }
    spare->requested = request->size;
    spare->stream = request->stream;
    spare->kind = (uint8_t)request->memory;
    spare->shift = 0;
    *record = spare;
    return 0;
}

void caulki_ledger_abandon(struct record *record)
{
    free(record->key);
    record->key = NULL;
}

static uint64_t hash_address(const void *address)
{
    return hash_word((uintptr_t)address);
}

void caulki_ledger_commit(struct ledger *ledger, struct record *record)
{
    ledger->spare = record->next_spare;
    ledger->next_id += ONE_SERIAL;
    record->id = ledger->next_id | (uintptr_t)record->place << ID_DEVICE_BITS | NEVER_NULL;
    record->references = 1;
    if (record->key) {
        record->key_hash = caulki_hash_bytes(record->key, strlen(record->key));
        caulki_table_insert(&ledger->keys, record->key_hash, record);
    }
    if (ledger->addresses.capacity && record->memory.address)
        caulki_table_insert(&ledger->addresses, hash_address(record->memory.address), record);

    record->purpose->blocks++;
    record->purpose->bytes += record->requested;
    ledger->blocks++;
    ledger->requested += record->requested;
    ledger->handed_out += record->memory.size;
    if (ledger->requested > ledger->peak_requested)
        ledger->peak_requested = ledger->requested;
    if (ledger->handed_out > ledger->peak_handed_out)
        ledger->peak_handed_out = ledger->handed_out;
}

void caulki_ledger_mark_dead(struct ledger *ledger, struct record *record)
{
    if (record->origin == DEAD)
        return;
    record->origin = DEAD;
    record->purpose->bytes -= record->requested;
    ledger->blocks--;
    ledger->requested -= record->requested;
    ledger->handed_out -= record->memory.size;
}

void caulki_ledger_remove(struct ledger *ledger, struct record *record)
{
    caulki_ledger_mark_dead(ledger, record);
    record->purpose->blocks--;
    if (ledger->addresses.capacity && record->memory.address)
        caulki_table_remove(&ledger->addresses, hash_address(record->memory.address), record);
    if (record->key) {
        caulki_table_remove(&ledger->keys, record->key_hash, record);
        caulki_ledger_abandon(record);
    }
    if (UNLIKELY(record->others)) {
        free(record->others);
        record->others = NULL;
    }
    record->id = 0;
    record->next_spare = ledger->spare;
    ledger->spare = record;
}

void caulki_ledger_shrink(struct ledger *ledger)
{
    for (size_t i = 0; i < ledger->places / PAGE_RECORDS; i++)
        free(ledger->pages[i]);
    free(ledger->pages);
    caulki_table_free(&ledger->keys);
    caulki_table_free(&ledger->addresses);
    caulki_purposes_free(&ledger->purposes);
    *ledger = (struct ledger){.next_id = ledger->next_id,
                              .peak_requested = ledger->peak_requested,
                              .peak_handed_out = ledger->peak_handed_out};
}

/* Of two blocks at one address, the one that a free means. A named one is never meant. */
static struct record *likelier(struct record *best, struct record *other)
{
    if (!other->references)
        return best;
    return !best || best->key || (!other->key && other->origin == DEAD) ? other : best;
}

struct record *caulki_ledger_find_address(struct ledger *ledger, const void *address)
{
    struct record *best = NULL;
    struct record *record;
    if (ledger->addresses.capacity) {
        for (size_t probes = 0; (record = table_next(&ledger->addresses, hash_address(address), &probes));)
            best = likelier(best, record);
        return best;
    }
    /* A free must not fail for want of memory, so the pass that builds the index also searches. */
    bool indexing = caulki_table_reserve(&ledger->addresses, ledger->places);
    for (size_t place = 0; place < ledger->places; place++) {
        record = ledger_at(ledger, place);
        if (!record->id || !record->memory.address)
            continue;
        if (indexing)
            caulki_table_insert(&ledger->addresses, hash_address(record->memory.address), record);
        if (record->memory.address == address)
            best = likelier(best, record);
    }
    return best;
}

struct record *caulki_ledger_find_key(const struct ledger *ledger, const char *key, bool prefer_dead)
{
    uint64_t hash = caulki_hash_bytes(key, strlen(key));
    struct record *best = NULL;
    struct record *record;
    for (size_t probes = 0; (record = table_next(&ledger->keys, hash, &probes));) {
        if (!record->references || strcmp(record->key, key) != 0)
            continue;
        best = record;
        if ((record->origin == DEAD) == prefer_dead)
            break;
    }
    return best;
}
