/*
 * A hash table of pointers. It knows only their hashes, so the caller compares the candidates, and several
 * items may have one key. Zeroed, it is empty. Room is reserved apart from inserting, so that inserting
 * cannot fail.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct table {
    struct table_cell {
        uint64_t hash;
        void *item; /* NULL if the cell is free */
    } * cells;
    size_t capacity; /* 0 or a power of two */
    size_t count;
};

/* Makes room for `more` items. */
bool caulki_table_reserve(struct table *table, size_t more);
void caulki_table_insert(struct table *table, uint64_t hash, void *item);
void caulki_table_remove(struct table *table, uint64_t hash, const void *item);
void caulki_table_free(struct table *table);

uint64_t caulki_hash_bytes(const void *bytes, size_t size);

/* Different words never have the same hash. */
static inline uint64_t hash_word(uint64_t word)
{
    word = (word ^ word >> 32) * 0x9e3779b97f4a7c15U;
    word = (word ^ word >> 29) * 0xbf58476d1ce4e5b9U;
    return word ^ word >> 32;
}

/* The next item with this hash, or NULL. `probes` starts at 0. */
static inline void *table_next(const struct table *table, uint64_t hash, size_t *probes)
{
    while (table->count) {
        const struct table_cell *cell = &table->cells[(hash + (*probes)++) & (table->capacity - 1)];
        if (!cell->item || cell->hash == hash)
            return cell->item;
    }
    return NULL;
}
