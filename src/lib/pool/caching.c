/* The caching pool's fast path: cutting a chunk for a block, and merging it back. */
#include "pool/caching.h"

#include "base/error.h"
#include "pool/pages.h"
#include "pool/segments.h"

#include <stdlib.h>

enum { LARGEST_SMALL_BLOCK = 1 << 20, SLAB_CHUNKS = 128 };

/* A small block may pin a segment of this size, or of this share of the limit. */
enum { LARGE = 256 << 20, LARGE_PER_LIMIT = 16 };

struct slab {
    struct slab *next;
    struct chunk chunks[SLAB_CHUNKS];
};

static SLOW_PATH int add_slab(struct pool *pool)
{
    struct slab *slab = malloc(sizeof *slab);
    if (!slab)
        return FAIL_HOST_MEMORY("the pool's records");
    slab->next = pool->slabs;
    pool->slabs = slab;
    for (size_t i = SLAB_CHUNKS; i-- > 0;)
        keep_spare(pool, &slab->chunks[i]);
    return 0;
}

static inline void join(struct segment *segment, struct chunk *before, struct chunk *after)
{
    *(before ? &before->after : &segment->first) = after;
    if (after)
        after->before = before;
}

static inline void merge(struct pool *pool, struct chunk *chunk)
{
    struct segment *segment = chunk->segment;
    struct bins *bins = &segment->arena->bins;
    struct chunk *before = chunk->before;
    struct chunk *after = chunk->after;
    size_t size = chunk->size;
    if (before && before->is_free) {
        if (after && after->is_free) {
            bins_remove(bins, after);
            size += after->size;
            keep_spare(pool, after);
            after = after->after;
        }
        join(segment, before, after);
        bins_resize(bins, before, before->size + size);
        keep_spare(pool, chunk);
    } else if (after && after->is_free) {
        join(segment, before, after);
        after->offset = chunk->offset;
        bins_resize(bins, after, after->size + size);
        keep_spare(pool, chunk);
    } else {
        bins_insert(bins, chunk);
    }
}

/* Returns the first `size` bytes of a free chunk. */
static inline struct chunk *cut(struct pool *pool, struct chunk *from, size_t size)
{
    struct segment *segment = from->segment;
    struct bins *bins = &segment->arena->bins;
    struct chunk *chunk = from;
    if (from->size == size) {
        bins_remove(bins, from);
    } else {
        chunk = take_spare(pool);
        chunk->offset = from->offset;
        chunk->size = size;
        chunk->segment = segment;
        chunk->is_free = false;
        join(segment, from->before, chunk);
        join(segment, chunk, from);
        from->offset += size;
        bins_resize(bins, from, from->size - size);
    }
    return chunk;
}

static void set_aside(struct pool *pool, struct chunk *chunk, struct fence *fence, bool sheds_pages)
{
    chunk->fence = fence;
    chunk->sheds_pages = sheds_pages;
    chunk->next = NULL;
    chunk->segment->waiting++;
    *pool->waiting_end = chunk;
    pool->waiting_end = &chunk->next;
}

/* Merges the waiting chunks whose fences have passed: all of them, or up to the first that is busy. */
static SLOW_PATH void collect(struct pool *pool, bool all)
{
    struct chunk **at = &pool->waiting;
    for (struct chunk *chunk; (chunk = *at);) {
        if (fence_settle(pool->source, &chunk->fence) == 0) {
            *at = chunk->next;
            chunk->segment->waiting--;
            if (chunk->sheds_pages)
                caulki_pages_shed(pool, chunk, SIZE_MAX);
            merge(pool, chunk);
        } else if (all) {
            at = &chunk->next;
        } else {
            return;
        }
    }
    pool->waiting_end = at;
}

static struct chunk *fit(struct pool *pool, struct arena_key key, size_t size)
{
    struct arena *arena = pool->recent[key.size_class] = caulki_find_arena(pool, key);
    return arena ? bins_find(&arena->bins, size) : NULL;
}

/* Where memory is short, a segment of another class will do, if its blocks pin it anyway. */
static struct chunk *fit_in_any_class(struct pool *pool, struct arena_key key, size_t size)
{
    for (key.size_class = 0; key.size_class < SIZE_CLASSES; key.size_class++) {
        struct chunk *chunk = fit(pool, key, size);
        if (chunk && chunk->segment->blocks && !chunk->segment->pages)
            return chunk;
    }
    return NULL;
}

static inline uint8_t class_of(const struct pool *pool, size_t size, bool is_virtual)
{
    if (size <= pool->large || is_virtual)
        return size > LARGEST_SMALL_BLOCK;
    return (uint8_t)(2 + (63 - __builtin_clzll((size - 1) / pool->large)) / 2);
}

static inline struct arena_key key_of(const struct pool *pool, const struct caulk_request *request,
                                      size_t size, bool is_captured)
{
    bool on_device = request->memory == CAULK_MEMORY_DEVICE;
    bool is_virtual =
        pool->has_virtual_memory && on_device && !is_captured && !request->variant && !request->owner;
    return (struct arena_key){on_device || is_captured ? request->stream : NULL,
                              request->owner,
                              request->variant,
                              (uint8_t)request->memory,
                              class_of(pool, size, is_virtual),
                              is_captured,
                              is_virtual};
}

/* It makes the key again, so that the fast path can keep its own in registers. */
static SLOW_PATH int cut_slowly(struct pool *pool, const struct caulk_request *request, size_t size,
                                bool is_captured, struct chunk **made)
{
    /* One chunk for a new segment, and one for what is left of it. */
    int error = !pool->spare || !pool->spare->next ? add_slab(pool) : 0;
    if (error)
        return error;
    struct arena_key key = key_of(pool, request, size, is_captured);
    if (key.memory != CAULK_MEMORY_DEVICE)
        collect(pool, false);
    struct chunk *chunk = fit(pool, key, size);
    if (!chunk || (key.is_virtual && !pages_are_mapped(chunk->segment->pages, chunk->offset, size))) {
        collect(pool, true);
        chunk = fit(pool, key, size);
    }
    pool->source->request = request;
    error = chunk ? 0 : caulki_grow_arena(pool, key, size, &chunk);
    if (error && (error != CAULK_ERROR_OUT_OF_MEMORY || !(chunk = fit_in_any_class(pool, key, size))))
        return error;
    const struct pages *pages = chunk->segment->pages;
    *made = chunk = cut(pool, chunk, size);
    error = pages && !pages_are_mapped(pages, chunk->offset, size) ? caulki_pages_fill(pool, chunk) : 0;
    if (error)
        merge(pool, chunk);
    return error;
}

/* From the arena that last served this class of sizes, or NULL. */
static inline struct chunk *cut_quickly(struct pool *pool, const struct caulk_request *request, size_t size,
                                        bool is_captured)
{
    if (UNLIKELY(request->memory != CAULK_MEMORY_DEVICE || !pool->spare))
        return NULL;
    struct arena_key key = key_of(pool, request, size, is_captured);
    const struct arena *arena = pool->recent[key.size_class];
    struct chunk *chunk = arena && same_arena(arena->key, key) ? bins_find(&arena->bins, size) : NULL;
    if (UNLIKELY(!chunk || (key.is_virtual && !pages_are_mapped(chunk->segment->pages, chunk->offset, size))))
        return NULL;
    return cut(pool, chunk, size);
}

static SLOW_PATH void begin_use(struct pool *pool, struct segment *segment)
{
    /* The fence that it gets when it is next empty will cover this one's work too. */
    if (segment->fence)
        caulki_fence_drop(pool->source, segment->fence);
    segment->fence = NULL;
    list_remove(&segment->link);
    list_append(&pool->used, &segment->link);
}

int caulki_pool_allocate(struct pool *pool, const struct caulk_request *request, bool is_captured,
                         struct caulk_block *block)
{
    size_t size = round_up(request->size, pool->granule);
    struct chunk *chunk = cut_quickly(pool, request, size, is_captured);
    if (UNLIKELY(!chunk)) {
        struct chunk *made;
        int error = cut_slowly(pool, request, size, is_captured, &made);
        if (error)
            return error;
        chunk = made;
    }
    struct segment *segment = chunk->segment;
    if (UNLIKELY(segment->blocks++ == 0))
        begin_use(pool, segment);
    if (segment->pages && (pool->paged += size) > pool->peak_paged)
        pool->peak_paged = pool->paged;

    const struct caulk_block *memory = &segment->memory;
    block->id = chunk;
    block->address = memory->address ? (void *)((uintptr_t)memory->address + chunk->offset) : NULL;
    block->handle = memory->handle;
    block->offset = memory->offset + chunk->offset;
    block->size = size;
    return 0;
}

/* A fence is recorded now or never, because the stream may be destroyed once its blocks are freed. */
static SLOW_PATH int free_slowly(struct pool *pool, struct chunk *chunk, void *stream, struct fence **others)
{
    struct segment *segment = chunk->segment;
    bool on_device = segment->arena->key.memory == CAULK_MEMORY_DEVICE;
    if (!on_device || segment->blocks == 1) {
        int error = caulki_fence_record(pool->source, stream, on_device ? &segment->fence : others);
        if (error)
            return error;
    }
    if (--segment->blocks == 0) {
        list_remove(&segment->link);
        list_append(&pool->empty, &segment->link);
    }
    pool->paged -= segment->pages ? chunk->size : 0;
    if (*others)
        set_aside(pool, chunk, *others, false);
    else
        merge(pool, chunk);
    *others = NULL;
    return 0;
}

int caulki_pool_free(struct pool *pool, struct chunk *chunk, void *stream, struct fence **others)
{
    struct segment *segment = chunk->segment;
    if (UNLIKELY(*others || segment->blocks == 1 || segment->arena->key.memory != CAULK_MEMORY_DEVICE))
        return free_slowly(pool, chunk, stream, others);
    segment->blocks--;
    pool->paged -= segment->pages ? chunk->size : 0;
    merge(pool, chunk);
    return 0;
}

int caulki_pool_set_free_pages_aside(struct pool *pool)
{
    collect(pool, true);
    for (struct link *link = pool->used.next; link != &pool->used; link = link->next) {
        struct segment *segment = LIST_ITEM(link, struct segment, link);
        struct fence *fence = NULL;
        int error =
            segment->pages ? caulki_fence_record(pool->source, segment->arena->key.stream, &fence) : 0;
        if (error)
            return error;
        for (struct chunk *chunk = segment->pages ? segment->first : NULL; chunk; chunk = chunk->after) {
            /* The rest of the addresses must stay at hand meanwhile. */
            size_t size = chunk->is_free ? caulki_pages_spare_part(chunk) : 0;
            if (!size || (!pool->spare && add_slab(pool)))
                continue;
            if (fence)
                fence->users++;
            set_aside(pool, chunk = cut(pool, chunk, size), fence, true);
        }
        caulki_fence_drop(pool->source, fence);
    }
    return 0;
}

int caulki_pool_trim(struct pool *pool)
{
    collect(pool, true);
    pool->peak_paged = pool->paged;
    pool->allowed = 0;
    return caulki_return_empty_segments(pool);
}

struct pool *caulki_pool_create(struct source *source)
{
    const struct settings *settings = source->settings;
    struct pool *pool = malloc(sizeof *pool);
    if (!pool)
        return NULL;
    size_t smallest = (size_t)1 << SMALLEST_CHUNK_BITS;
    size_t large = settings->options.limit / LARGE_PER_LIMIT;
    *pool = (struct pool){
        .source = source,
        .granule = settings->backend.alignment > smallest ? settings->backend.alignment : smallest,
        .large = large > LARGE                 ? LARGE
                 : large > LARGEST_SMALL_BLOCK ? large
                                               : LARGEST_SMALL_BLOCK,
        .has_virtual_memory = settings->options.flags & CAULK_VIRTUAL_MEMORY && settings->backend.page_size,
        .waiting_end = &pool->waiting};
    list_init(&pool->used);
    list_init(&pool->empty);
    return pool;
}

void caulki_pool_destroy(struct pool *pool)
{
    for (struct chunk *chunk = pool->waiting; chunk; chunk = chunk->next)
        caulki_fence_drop(pool->source, chunk->fence);
    caulki_return_all_segments(pool);
    for (struct slab *slab = pool->slabs, *next; slab; slab = next) {
        next = slab->next;
        free(slab);
    }
    free(pool->shortages);
    free(pool);
}
