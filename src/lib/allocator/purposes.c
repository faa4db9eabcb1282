#include "allocator/purposes.h"

#include "base/compiler.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { UNUSED_KEPT = 64, HOLDERS_NAMED = 3 };

static void sweep(struct purposes *purposes)
{
    struct table *table = &purposes->table;
    for (size_t i = 0; i < table->capacity; i++) {
        /* Removing one may move another into its cell. */
        for (struct purpose *purpose; (purpose = table->cells[i].item) && !purpose->blocks;) {
            caulki_table_remove(table, table->cells[i].hash, purpose);
            free(purpose);
        }
    }
    /* The table never shrinks, so its capacity is what the next sweep has to be paid for. */
    purposes->sweep_at = table->count + table->capacity / 4 + UNUSED_KEPT;
}

static SLOW_PATH struct purpose *find_or_add(struct purposes *purposes, const char *text)
{
    size_t length = strlen(text);
    uint64_t hash = caulki_hash_bytes(text, length);
    struct purpose *purpose;
    for (size_t probes = 0; (purpose = table_next(&purposes->table, hash, &probes));)
        if (strcmp(purpose->text, text) == 0)
            return purpose;

    if (purposes->table.count >= purposes->sweep_at)
        sweep(purposes);
    if (!caulki_table_reserve(&purposes->table, 1) || !(purpose = calloc(1, sizeof *purpose + length + 1)))
        return NULL;
    memcpy(purpose->text, text, length + 1);
    caulki_table_insert(&purposes->table, hash, purpose);
    return purpose;
}

struct purpose *caulki_purposes_find(struct purposes *purposes, const char *text)
{
    if (!text)
        text = "";
    if (!purposes->latest || strcmp(purposes->latest->text, text) != 0)
        purposes->latest = find_or_add(purposes, text);
    return purposes->latest;
}

void caulki_purposes_describe(const struct purposes *purposes, char *text, size_t size)
{
    const struct purpose *top[HOLDERS_NAMED] = {0};
    for (size_t i = 0; i < purposes->table.capacity; i++) {
        const struct purpose *purpose = purposes->table.cells[i].item;
        for (size_t rank = 0; purpose && purpose->bytes && rank < HOLDERS_NAMED; rank++) {
            if (!top[rank] || purpose->bytes > top[rank]->bytes) {
                const struct purpose *displaced = top[rank];
                top[rank] = purpose;
                purpose = displaced;
            }
        }
    }
    text[0] = '\0';
    for (size_t rank = 0; rank < HOLDERS_NAMED && top[rank]; rank++) {
        size_t used = strlen(text);
        snprintf(text + used, size - used, "%s%.48s (%zu bytes in %zu)",
                 rank ? ", " : "; largest holders: ", purpose_name(top[rank]), top[rank]->bytes,
                 top[rank]->blocks);
    }
}

void caulki_purposes_free(struct purposes *purposes)
{
    for (size_t i = 0; i < purposes->table.capacity; i++)
        free(purposes->table.cells[i].item);
    caulki_table_free(&purposes->table);
    *purposes = (struct purposes){0};
}
