/*
 * The default pool. It takes segments from the back end and cuts them into chunks.
 *
 * A segment belongs to one arena: one kind of memory, one stream, and either small or large blocks. Within an
 * arena a freed chunk can be reused at once, since the stream runs its work in order. A segment that becomes
 * empty gets a fence, and goes to another stream or to the back end only when that has passed.
 *
 * The host writes to pinned and managed memory in no stream's order. Their arenas have no stream; instead
 * each freed chunk waits for a fence of its own.
 */
#pragma once

#include "base/list.h"
#include "base/table.h"
#include "pool/bins.h"

#include <caulk/extend.h>

extern const struct caulk_pool caulki_caching_pool;

struct arena_key {
    void *stream;
    enum caulk_memory memory;
    bool small; /* kept apart, or one long-lived small block would pin a large segment */
};

/* It exists only while it has segments, so streams that come and go leave nothing behind. */
struct arena {
    struct arena_key key;
    size_t reserved;
    struct bins bins;
};

struct segment {
    struct link link; /* in the pool's `used` or `empty` */
    struct arena *arena;
    struct chunk *first;
    size_t blocks; /* chunks that are not free */
    void *fence;   /* of an empty segment, until it is known to have passed */
    struct caulk_block memory;
};

struct pool {
    const struct caulk_backend *source;
    int device;
    size_t granule; /* every chunk's size and offset is a multiple of this power of two */
    struct table arenas;
    struct arena *recent[2]; /* the latest for large and for small blocks */
    struct link used, empty;
    struct chunk *waiting, **waiting_end; /* oldest first */
    struct chunk *spare;
    struct slab *slabs;
};

static inline bool same_arena(struct arena_key a, struct arena_key b)
{
    return a.stream == b.stream && a.memory == b.memory && a.small == b.small;
}

static inline struct chunk *take_spare(struct pool *pool)
{
    struct chunk *chunk = pool->spare;
    pool->spare = chunk->next;
    return chunk;
}

static inline void keep_spare(struct pool *pool, struct chunk *chunk)
{
    chunk->next = pool->spare;
    pool->spare = chunk;
}

/* 0 if it has passed, and then the fence is destroyed and NULL. */
static inline int settle_fence(const struct pool *pool, void **fence, bool wait)
{
    const struct caulk_backend *source = pool->source;
    int error = source->poll_fence(source->context, pool->device, *fence, wait);
    if (!error) {
        source->destroy_fence(source->context, pool->device, *fence);
        *fence = NULL;
    }
    return error;
}
