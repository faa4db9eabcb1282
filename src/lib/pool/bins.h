/*
 * Free chunks, sorted into bins by size so that a fit takes constant time (the two-level segregated fit of
 * Masmano and others). Each power of two has 32 bins, and two bitmaps say which bins hold anything. Zeroed,
 * they are empty.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SMALLEST_CHUNK_BITS = 8,
    COLUMN_BITS = 5,
    COLUMNS = 1 << COLUMN_BITS,
    ROWS = 40, /* enough for chunks below 2^52 bytes */
    OWN_BIN_LOOKS = 4,
};

/*
 * A stretch of a segment, either one block or free. It lives on the host, as the device's memory may be out
 * of reach.
 */
struct chunk {
    size_t offset, size;
    struct segment *segment;
    struct chunk *before, *after;  /* its neighbours in the segment */
    struct chunk *previous, *next; /* in its bin; `next` also links spare and waiting chunks */
    union {
        unsigned bin;        /* while it is free */
        struct fence *fence; /* while it waits */
    };
    bool is_free;
    bool sheds_pages; /* once it has waited */
};

struct bins {
    uint64_t rows;
    uint32_t columns[ROWS];
    struct chunk *heads[ROWS * COLUMNS];
};

static inline unsigned bin_of(size_t size)
{
    size_t units = size >> SMALLEST_CHUNK_BITS;
    unsigned shift = 63 - COLUMN_BITS - (unsigned)__builtin_clzll(units | COLUMNS);
    return shift * COLUMNS + (unsigned)(units >> shift);
}

static inline void bins_insert(struct bins *bins, struct chunk *chunk)
{
    unsigned bin = chunk->bin = bin_of(chunk->size);
    chunk->is_free = true;
    chunk->previous = NULL;
    chunk->next = bins->heads[bin];
    if (chunk->next)
        chunk->next->previous = chunk;
    bins->heads[bin] = chunk;
    bins->columns[bin / COLUMNS] |= 1U << bin % COLUMNS;
    bins->rows |= (uint64_t)1 << bin / COLUMNS;
}

static inline void bins_remove(struct bins *bins, struct chunk *chunk)
{
    unsigned bin = chunk->bin;
    chunk->is_free = false;
    if (chunk->next)
        chunk->next->previous = chunk->previous;
    if (chunk->previous)
        chunk->previous->next = chunk->next;
    else if (!(bins->heads[bin] = chunk->next) && !(bins->columns[bin / COLUMNS] &= ~(1U << bin % COLUMNS)))
        bins->rows &= ~((uint64_t)1 << bin / COLUMNS);
}

/* A small change to a large chunk usually leaves it in its bin. */
static inline void bins_resize(struct bins *bins, struct chunk *chunk, size_t size)
{
    chunk->size = size;
    if (bin_of(size) != chunk->bin) {
        bins_remove(bins, chunk);
        bins_insert(bins, chunk);
    }
}

/* A chunk of at least `size` bytes, or NULL. It stays in its bin. */
static inline struct chunk *bins_find(const struct bins *bins, size_t size)
{
    /*
     * Its own bin may hold smaller chunks too, but programs ask for the same sizes again, and these fit
     * exactly.
     */
    unsigned bin = bin_of(size);
    struct chunk *chunk = bins->heads[bin];
    for (int looks = 0; chunk && looks < OWN_BIN_LOOKS; looks++, chunk = chunk->next)
        if (chunk->size >= size)
            return chunk;

    unsigned row = bin / COLUMNS;
    uint32_t columns = bins->columns[row] & (~1U << bin % COLUMNS);
    if (!columns) {
        uint64_t rows = bins->rows & (~(uint64_t)1 << row);
        if (!rows)
            return NULL;
        row = (unsigned)__builtin_ctzll(rows);
        columns = bins->columns[row];
    }
    return bins->heads[row * COLUMNS + (unsigned)__builtin_ctz(columns)];
}
