#include "pool/pages.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

/* Addresses cost nothing, and this many leave room for thousands of streams. */
#define ADDRESSES ((size_t)32 << 30)

/* Before it maps more than this share above the most that blocks have needed, the pool moves free pages. */
enum { SLACK_DIVISOR = 40 };

static size_t page_size(const struct pool *pool)
{
    return pool->source->settings->backend.page_size;
}

static void *address_of(const struct segment *segment, size_t page)
{
    return (void *)((uintptr_t)segment->memory.address + (page << segment->pages->bits));
}

int caulki_pages_open(struct pool *pool, struct segment *segment, size_t size)
{
    size_t unit = page_size(pool) > pool->granule ? page_size(pool) : pool->granule;
    struct pages *pages = calloc(1, sizeof *pages);
    if (!pages)
        return FAIL_HOST_MEMORY("a segment's pages");
    pages->bits = (unsigned)__builtin_ctzll(page_size(pool));
    pages->granule = pool->granule;
    for (size_t wanted = ADDRESSES;; wanted /= 2) {
        segment->memory.size = round_up(wanted > size ? wanted : size, unit);
        int error = caulki_source_reserve(pool->source, segment->memory.size, &segment->memory.address);
        if (!error)
            segment->pages = pages;
        else if (error == CAULK_ERROR_OUT_OF_MEMORY && wanted > size)
            continue;
        else
            free(pages);
        return error;
    }
}

static int unmap(struct pool *pool, const struct segment *segment, size_t page)
{
    struct pages *pages = segment->pages;
    int error = caulki_source_unmap(pool->source, address_of(segment, page), pages->handles[page]);
    if (error)
        return error;
    pages->used[page / 64] &= ~((uint64_t)1 << page % 64);
    pages->solid = page < pages->solid ? page : pages->solid;
    pool->mapped -= page_size(pool);
    return 0;
}

int caulki_pages_close(struct pool *pool, struct segment *segment, bool anyway)
{
    struct pages *pages = segment->pages;
    for (size_t page = 0; page < pages->count; page++) {
        int error = page_is_mapped(pages, page) ? unmap(pool, segment, page) : 0;
        if (error && !anyway)
            return error;
    }
    caulki_source_unreserve(pool->source, segment->memory.size, segment->memory.address);
    free(pages->used);
    free(pages->handles);
    free(pages);
    return 0;
}

/* The page after the last mapped one that lies wholly in the chunk and below `end`, or 0. */
static size_t end_of_spare(const struct chunk *chunk, size_t end)
{
    const struct pages *pages = chunk->segment->pages;
    size_t first = round_up(chunk->offset, (size_t)1 << pages->bits) >> pages->bits;
    size_t own_end = (chunk->offset + chunk->size) >> pages->bits;
    end = end < own_end ? end : own_end;
    for (end = end < pages->count ? end : pages->count; end > first; end = (end - 1) / 64 * 64) {
        uint64_t word = pages->used[(end - 1) / 64] << (63 - (end - 1) % 64);
        if (word)
            return end - (size_t)__builtin_clzll(word) > first ? end - (size_t)__builtin_clzll(word) : 0;
    }
    return 0;
}

size_t caulki_pages_spare_part(const struct chunk *chunk)
{
    size_t end = end_of_spare(chunk, SIZE_MAX);
    size_t granule = chunk->segment->pages->granule;
    return end ? round_up(end << chunk->segment->pages->bits, granule) - chunk->offset : 0;
}

size_t caulki_pages_shed(struct pool *pool, const struct chunk *chunk, size_t wanted)
{
    size_t shed = 0;
    for (size_t end = SIZE_MAX; shed < wanted && (end = end_of_spare(chunk, end)); shed += page_size(pool))
        if (unmap(pool, chunk->segment, --end))
            break;
    return shed;
}

/* Without blocks it has its fence already, and its stream may be gone. */
static bool is_idle(struct pool *pool, struct segment *segment)
{
    if (!segment->blocks)
        return fence_settle(pool->source, &segment->fence) == 0;
    struct fence *fence = NULL;
    bool has_passed = caulki_fence_record(pool->source, segment->arena->key.stream, &fence) == 0 &&
                      caulki_fence_poll(pool->source, fence) == 0;
    caulki_fence_drop(pool->source, fence);
    return has_passed;
}

/* The largest free chunks are the last to be used again, so theirs go first. */
static size_t shed_from_arena(struct pool *pool, const struct arena *arena, size_t wanted)
{
    const struct segment *idle = NULL;
    size_t shed = 0;
    for (unsigned row = ROWS; row-- > 0;) {
        for (uint32_t columns = arena->bins.columns[row]; columns;) {
            unsigned column = 31 - (unsigned)__builtin_clz(columns);
            columns &= ~(1U << column);
            for (const struct chunk *chunk = arena->bins.heads[row * COLUMNS + column]; chunk;
                 chunk = chunk->next) {
                if (shed >= wanted || 2 * chunk->size < page_size(pool))
                    return shed;
                if (!end_of_spare(chunk, SIZE_MAX))
                    continue;
                bool is_known = idle && chunk->segment == idle;
                if (!is_known && !is_idle(pool, chunk->segment))
                    return shed;
                idle = chunk->segment;
                shed += caulki_pages_shed(pool, chunk, wanted - shed);
            }
        }
    }
    return shed;
}

/*
 * The same request with the same bytes in use, a second time, is a loop. That would move the same pages in
 * every round, so it may keep them instead.
 */
static bool has_happened_before(struct pool *pool, size_t size)
{
    if (!pool->shortages && !(pool->shortages = calloc(RECALLED_SHORTAGES, sizeof *pool->shortages)))
        return true;
    uint64_t hash = hash_word(hash_word(pool->paged) + size);
    uint32_t *place = &pool->shortages[hash % RECALLED_SHORTAGES];
    bool has = *place == (uint32_t)(hash >> 32);
    *place = (uint32_t)(hash >> 32);
    return has;
}

static void make_way(struct pool *pool, size_t size, size_t lacking)
{
    size_t needed = pool->paged + size > pool->peak_paged ? pool->paged + size : pool->peak_paged;
    size_t ceiling = needed + needed / SLACK_DIVISOR;
    ceiling = ceiling > pool->allowed ? ceiling : pool->allowed;
    if (pool->mapped + lacking <= ceiling)
        return;
    if (has_happened_before(pool, size)) {
        pool->allowed = pool->mapped + lacking;
        return;
    }
    size_t wanted = pool->mapped + lacking - ceiling < lacking ? pool->mapped + lacking - ceiling : lacking;
    for (size_t i = 0, shed = 0; i < pool->arenas.capacity && shed < wanted; i++) {
        const struct arena *arena = pool->arenas.cells[i].item;
        if (arena && arena->key.is_virtual)
            shed += shed_from_arena(pool, arena, wanted - shed);
    }
}

static bool make_room_for(struct pages *pages, size_t page)
{
    size_t count = round_up(2 * page + 1, 64);
    if (page < pages->count)
        return true;
    uint64_t *used = realloc(pages->used, count / 8);
    pages->used = used ? used : pages->used;
    void **handles = used ? realloc(pages->handles, count * sizeof *handles) : NULL;
    if (!handles)
        return false;
    memset(used + pages->count / 64, 0, (count - pages->count) / 8);
    pages->handles = handles;
    pages->count = count;
    return true;
}

int caulki_pages_fill(struct pool *pool, const struct chunk *chunk)
{
    struct pages *pages = chunk->segment->pages;
    size_t first = chunk->offset >> pages->bits;
    size_t last = (chunk->offset + chunk->size - 1) >> pages->bits;
    size_t limit = pool->source->settings->options.limit;
    if (chunk->size > limit)
        return FAIL(CAULK_ERROR_OUT_OF_MEMORY, "the limit is %zu bytes", limit);
    size_t lacking = last + 1 - first;
    for (size_t page = first; page <= last && page < pages->count; page++)
        lacking -= page_is_mapped(pages, page);
    if (lacking)
        make_way(pool, chunk->size, lacking << pages->bits);
    for (size_t page = first; page <= last; page++) {
        if (page_is_mapped(pages, page))
            continue;
        if (!make_room_for(pages, page))
            return FAIL_HOST_MEMORY("a segment's pages");
        int error = caulki_source_map(pool->source, address_of(chunk->segment, page), &pages->handles[page]);
        if (error)
            return error;
        pages->used[page / 64] |= (uint64_t)1 << page % 64;
        pool->mapped += page_size(pool);
    }
    while (page_is_mapped(pages, pages->solid))
        pages->solid++;
    return 0;
}
