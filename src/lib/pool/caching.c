/* The caching pool's fast path: cutting a chunk for a block, and merging it back. */
#include "pool/caching.h"

#include "base/error.h"
#include "pool/segments.h"

#include <stdlib.h>

enum { LARGEST_SMALL_BLOCK = 1 << 20, SLAB_CHUNKS = 128 };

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
    if (--segment->blocks == 0) {
        list_remove(&segment->link);
        list_append(&pool->empty, &segment->link);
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
    if (segment->blocks++ == 0) {
        /* The fence that it gets when it is next empty will cover this one's work too. */
        if (segment->fence)
            pool->source->destroy_fence(pool->source->context, pool->device, segment->fence);
        segment->fence = NULL;
        list_remove(&segment->link);
        list_append(&pool->used, &segment->link);
    }
    return chunk;
}

enum effort { UNTIL_ONE_IS_BUSY, POLL_ALL, WAIT_FOR_ALL };

/* Merges the waiting chunks whose fences have passed. Only waiting can fail. */
static SLOW_PATH int collect(struct pool *pool, enum effort effort)
{
    struct chunk **at = &pool->waiting;
    for (struct chunk *chunk; (chunk = *at);) {
        int error = settle_fence(pool, &chunk->fence, effort == WAIT_FOR_ALL);
        if (!error) {
            *at = chunk->next;
            merge(pool, chunk);
        } else if (effort == POLL_ALL) {
            at = &chunk->next;
        } else {
            return effort == WAIT_FOR_ALL ? error : 0;
        }
    }
    pool->waiting_end = at;
    return 0;
}

static inline struct chunk *fit(struct pool *pool, struct arena_key key, size_t size)
{
    struct arena **arena = &pool->recent[key.small];
    if (UNLIKELY(!*arena || !same_arena((*arena)->key, key)) && !(*arena = caulki_find_arena(pool, key)))
        return NULL;
    return bins_find(&(*arena)->bins, size);
}

static FAST_PATH int allocate(void *context, const struct caulk_request *request, struct caulk_block *block)
{
    struct pool *pool = context;
    size_t size = (request->size + pool->granule - 1) & ~(pool->granule - 1);
    bool in_stream_order = request->memory == CAULK_MEMORY_DEVICE;
    struct arena_key key = {in_stream_order ? request->stream : NULL, request->memory,
                            size <= LARGEST_SMALL_BLOCK};

    /* One chunk for a new segment, and one for what is left of it. */
    int error = UNLIKELY(!pool->spare || !pool->spare->next) ? add_slab(pool) : 0;
    if (error)
        return error;
    if (UNLIKELY(!in_stream_order))
        collect(pool, UNTIL_ONE_IS_BUSY);
    struct chunk *chunk = fit(pool, key, size);
    if (UNLIKELY(!chunk)) {
        collect(pool, POLL_ALL);
        struct chunk *found = fit(pool, key, size);
        error = found ? 0 : caulki_grow_arena(pool, key, size, &found);
        if (error)
            return error;
        chunk = found;
    }
    chunk = cut(pool, chunk, size);

    const struct caulk_block *memory = &chunk->segment->memory;
    block->id = chunk;
    block->address = memory->address ? (void *)((uintptr_t)memory->address + chunk->offset) : NULL;
    block->handle = memory->handle;
    block->offset = memory->offset + chunk->offset;
    block->size = size;
    return 0;
}

static FAST_PATH int give_back(void *context, enum caulk_memory memory, void *stream,
                               const struct caulk_block *block)
{
    struct pool *pool = context;
    struct chunk *chunk = block->id;
    /* A fence is recorded now or never, because the stream may be destroyed once its blocks are freed. */
    if (UNLIKELY(memory != CAULK_MEMORY_DEVICE || chunk->segment->blocks == 1)) {
        void *fence;
        int error = pool->source->record_fence(pool->source->context, pool->device, stream, &fence);
        if (error)
            return error;
        if (memory == CAULK_MEMORY_DEVICE) {
            chunk->segment->fence = fence;
        } else if (fence) {
            chunk->fence = fence;
            chunk->next = NULL;
            *pool->waiting_end = chunk;
            pool->waiting_end = &chunk->next;
            return 0;
        }
    }
    merge(pool, chunk);
    return 0;
}

static int trim(void *context)
{
    int error = collect(context, WAIT_FOR_ALL);
    return error ? error : caulki_return_empty_segments(context);
}

static int create(void *context, const struct caulk_backend *source, int device, void **made)
{
    (void)context;
    struct pool *pool = malloc(sizeof *pool);
    if (!pool)
        return FAIL_HOST_MEMORY("a pool");
    size_t smallest = (size_t)1 << SMALLEST_CHUNK_BITS;
    *pool = (struct pool){.source = source,
                          .device = device,
                          .granule = source->alignment > smallest ? source->alignment : smallest,
                          .waiting_end = &pool->waiting};
    list_init(&pool->used);
    list_init(&pool->empty);
    *made = pool;
    return 0;
}

static void destroy(void *context)
{
    struct pool *pool = context;
    for (struct chunk *chunk = pool->waiting; chunk; chunk = chunk->next)
        if (settle_fence(pool, &chunk->fence, true))
            pool->source->destroy_fence(pool->source->context, pool->device, chunk->fence);
    caulki_return_all_segments(pool);
    for (struct slab *slab = pool->slabs, *next; slab; slab = next) {
        next = slab->next;
        free(slab);
    }
    free(pool);
}

const struct caulk_pool caulki_caching_pool = {.struct_size = sizeof(struct caulk_pool),
                                               .create = create,
                                               .allocate = allocate,
                                               .free = give_back,
                                               .trim = trim,
                                               .destroy = destroy};
