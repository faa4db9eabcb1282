/*
 * The ledger has a record of each block of one device that has not been freed, and finds it by id, address or
 * key. Nothing that it does not know reaches a pool or the back end.
 *
 * An id packs the device, the record's place and a serial number, so a stale or foreign id finds a record
 * that has another.
 */
#pragma once

#include "allocator/purposes.h"

#include <caulk/allocator.h>

enum { ID_DEVICE_BITS = 8, ID_PLACE_BITS = 26, PAGE_RECORDS = 256 };

enum origin {
    FROM_POOL,
    FROM_OWN_POOL,
    FROM_BACKEND,
    IN_PLACE_OF_POOL, /* from the back end too, while a user's pool was waiting */
    DEAD              /* it went with its device */
};

/* Those that use a block besides its own. */
struct other_streams {
    size_t count;
    void *streams[];
};

struct record {
    uintptr_t id;              /* 0 while the record is spare */
    struct caulk_block memory; /* as the pool or the back end described it, but for `shift` */
    size_t requested;
    void *stream;
    struct purpose *purpose;
    char *key;
    struct other_streams *others; /* or NULL */
    union {
        uint64_t key_hash;
        struct record *next_spare;
    };
    uint32_t references; /* 0 while its free is waiting */
    uint32_t place;
    uint32_t shift; /* by which its address and offset were raised to align them */
    uint8_t kind;   /* enum caulk_memory */
    uint8_t origin;
};

struct ledger {
    struct record **pages;
    size_t places; /* how many records the pages have */
    struct record *spare;
    uintptr_t next_id; /* without the place */
    struct table keys;
    struct table addresses; /* kept only from the first search on, as many programs free by id alone */
    struct purposes purposes;
    size_t blocks, requested, peak_requested, handed_out, peak_handed_out; /* none counts the dead */
};

void caulki_ledger_init(struct ledger *ledger, int device);

/* Does all that can fail. The record stays spare, so commit or abandon must follow before any unlocking. */
int caulki_ledger_prepare(struct ledger *ledger, const struct caulk_request *request, const char *key,
                          struct record **record);
void caulki_ledger_commit(struct ledger *ledger, struct record *record);
void caulki_ledger_abandon(struct record *record);

void caulki_ledger_remove(struct ledger *ledger, struct record *record);
void caulki_ledger_mark_dead(struct ledger *ledger, struct record *record);

/* Frees the ledger's memory, once it has no records. It can be used again. */
void caulki_ledger_shrink(struct ledger *ledger);

/*
 * After a reset, a dead and a live block can have the same address or key, and a free cannot say which it
 * means. It takes the dead one: the live one then lasts until both owners have let go, and is never freed
 * under either.
 */
struct record *caulki_ledger_find_address(struct ledger *ledger, const void *address);
struct record *caulki_ledger_find_key(const struct ledger *ledger, const char *key, bool prefer_dead);

static inline struct record *ledger_at(const struct ledger *ledger, size_t place)
{
    return &ledger->pages[place / PAGE_RECORDS][place % PAGE_RECORDS];
}

static inline int device_of_id(uintptr_t id)
{
    return (int)(id & ((1U << ID_DEVICE_BITS) - 1));
}

static inline struct record *ledger_find_id(const struct ledger *ledger, uintptr_t id)
{
    size_t place = id >> ID_DEVICE_BITS & ((1U << ID_PLACE_BITS) - 1);
    return place < ledger->places && ledger_at(ledger, place)->id == id &&
                   ledger_at(ledger, place)->references
               ? ledger_at(ledger, place)
               : NULL;
}
