/* Virtual memory: a segment that is only addresses, and the pages that are mapped where blocks need them. */
#pragma once

#include "pool/caching.h"

struct pages {
    unsigned bits;  /* of a page's size */
    size_t granule; /* the pool's */
    size_t count;   /* that the two arrays have room for. None beyond them is mapped */
    size_t solid;   /* all below this one are */
    uint64_t *used; /* a bit for each that is */
    void **handles;
};

/* Reserves addresses for at least `size` bytes. */
int caulki_pages_open(struct pool *pool, struct segment *segment, size_t size);

/* Unmaps all, and gives up the addresses. Without `anyway`, it stops at a failure. */
int caulki_pages_close(struct pool *pool, struct segment *segment, bool anyway);

/* Maps what a chunk that has just been cut still lacks. */
int caulki_pages_fill(struct pool *pool, const struct chunk *chunk);

/* Unmaps pages that lie wholly in an idle chunk, the last first, until `wanted` bytes have gone. Returns
 * those. */
size_t caulki_pages_shed(struct pool *pool, const struct chunk *chunk, size_t wanted);

/* How much of a free chunk's beginning holds all that it could shed, or 0. */
size_t caulki_pages_spare_part(const struct chunk *chunk);

static inline bool page_is_mapped(const struct pages *pages, size_t page)
{
    return page < pages->count && pages->used[page / 64] >> page % 64 & 1;
}

static inline bool pages_are_mapped(const struct pages *pages, size_t offset, size_t size)
{
    size_t page = offset >> pages->bits;
    size_t last = (offset + size - 1) >> pages->bits;
    if (last < pages->solid)
        return true;
    while (page <= last && page_is_mapped(pages, page))
        page++;
    return page > last;
}
