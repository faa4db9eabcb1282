#include "pool/segments.h"

#include "base/error.h"

#include <stdlib.h>

enum {
    PAGE = 2 << 20, /* drivers map device memory in these */
    /* Growing by this fraction keeps the back-end calls logarithmic, and the slack about 3%. */
    GROWTH_DIVISOR = 32,
    LARGEST_GROWTH = 1 << 30, /* all that Vulkan promises for one allocation */
};

static uint64_t hash_key(struct arena_key key)
{
    return hash_word((uintptr_t)key.stream * 8 + (uintptr_t)key.memory * 2 + key.small);
}

struct arena *caulki_find_arena(const struct pool *pool, struct arena_key key)
{
    struct arena *arena;
    for (size_t probes = 0; (arena = table_next(&pool->arenas, hash_key(key), &probes));)
        if (same_arena(arena->key, key))
            break;
    return arena;
}

static struct arena *open_arena(struct pool *pool, struct arena_key key)
{
    struct arena *arena = caulki_find_arena(pool, key);
    if (!arena && caulki_table_reserve(&pool->arenas, 1) && (arena = calloc(1, sizeof *arena))) {
        arena->key = key;
        caulki_table_insert(&pool->arenas, hash_key(key), arena);
    }
    return arena;
}

static void close_if_bare(struct pool *pool, struct arena *arena)
{
    if (arena->reserved)
        return;
    if (pool->recent[arena->key.small] == arena)
        pool->recent[arena->key.small] = NULL;
    caulki_table_remove(&pool->arenas, hash_key(arena->key), arena);
    free(arena);
}

static void attach(struct segment *segment, struct arena *arena)
{
    segment->arena = arena;
    arena->reserved += segment->memory.size;
    bins_insert(&arena->bins, segment->first);
}

static void detach(struct pool *pool, struct segment *segment)
{
    struct arena *arena = segment->arena;
    bins_remove(&arena->bins, segment->first);
    arena->reserved -= segment->memory.size;
    close_if_bare(pool, arena);
}

static int free_memory(const struct pool *pool, const struct segment *segment)
{
    return pool->source->free(pool->source->context, pool->device, segment->arena->key.memory,
                              &segment->memory);
}

static int return_segment(struct pool *pool, struct segment *segment, bool wait)
{
    int error = settle_fence(pool, &segment->fence, wait);
    if (!error)
        error = free_memory(pool, segment);
    if (error)
        return error;
    detach(pool, segment);
    keep_spare(pool, segment->first);
    list_remove(&segment->link);
    free(segment);
    return 0;
}

static bool could_serve(const struct segment *segment, struct arena_key key)
{
    return segment->arena->key.memory == key.memory && segment->arena->key.small == key.small;
}

/* The smallest empty segment that is large enough, and that no other stream may still be using. */
static struct segment *find_idle(struct pool *pool, struct arena_key key, size_t size)
{
    struct segment *best = NULL;
    for (struct link *link = pool->empty.next; link != &pool->empty; link = link->next) {
        struct segment *segment = LIST_ITEM(link, struct segment, link);
        if (could_serve(segment, key) && segment->memory.size >= size &&
            (!best || segment->memory.size < best->memory.size) &&
            (segment->arena->key.stream == key.stream || settle_fence(pool, &segment->fence, false) == 0))
            best = segment;
    }
    return best;
}

/*
 * Without this, a model whose tensors grow keeps a segment of every size that it has outgrown. Only smaller
 * segments give way to a larger one, so a loop cannot keep trading them back and forth.
 */
static void return_outgrown(struct pool *pool, struct arena_key key, size_t size)
{
    for (struct link *link = pool->empty.next, *next; link != &pool->empty; link = next) {
        next = link->next;
        struct segment *segment = LIST_ITEM(link, struct segment, link);
        if (could_serve(segment, key) && segment->memory.size < size)
            return_segment(pool, segment, false); /* one that cannot go now just stays */
    }
}

static size_t round_up(size_t size, size_t power_of_two)
{
    return (size + power_of_two - 1) & ~(power_of_two - 1);
}

/* Where memory is short it settles for less, down to just `size`. */
static int allocate_memory(struct pool *pool, const struct arena *arena, size_t size,
                           struct caulk_block *memory)
{
    size_t growth = arena->reserved / GROWTH_DIVISOR;
    growth = growth < LARGEST_GROWTH ? growth : LARGEST_GROWTH;
    for (size_t wanted = round_up(growth > size ? growth : size, PAGE);; wanted /= 2) {
        *memory = (struct caulk_block){.size = round_up(wanted > size ? wanted : size, pool->granule)};
        int error = pool->source->allocate(pool->source->context, pool->device, arena->key.memory, memory);
        if (error != CAULK_ERROR_OUT_OF_MEMORY || wanted <= size)
            return error;
    }
}

static int add_segment(struct pool *pool, struct arena *arena, size_t size, struct chunk **chunk)
{
    struct segment *segment = calloc(1, sizeof *segment);
    int error = segment ? allocate_memory(pool, arena, size, &segment->memory)
                        : FAIL_HOST_MEMORY("a segment's record");
    if (error) {
        free(segment);
        close_if_bare(pool, arena);
        return error;
    }
    *chunk = segment->first = take_spare(pool);
    **chunk = (struct chunk){.size = segment->memory.size, .segment = segment};
    list_append(&pool->empty, &segment->link);
    attach(segment, arena);
    return 0;
}

int caulki_grow_arena(struct pool *pool, struct arena_key key, size_t size, struct chunk **chunk)
{
    struct segment *idle = find_idle(pool, key, size);
    if (!idle)
        return_outgrown(pool, key, size);
    struct arena *arena = open_arena(pool, key);
    if (!arena)
        return FAIL_HOST_MEMORY("a stream's free lists");
    if (!idle)
        return add_segment(pool, arena, size, chunk);
    if (idle->arena != arena) {
        detach(pool, idle);
        attach(idle, arena);
    }
    *chunk = idle->first;
    return 0;
}

int caulki_return_empty_segments(struct pool *pool)
{
    for (struct link *link = pool->empty.next, *next; link != &pool->empty; link = next) {
        next = link->next;
        int error = return_segment(pool, LIST_ITEM(link, struct segment, link), true);
        if (error)
            return error;
    }
    return 0;
}

static void drop_segments(struct pool *pool, struct link *list)
{
    for (struct link *link = list->next, *next; link != list; link = next) {
        next = link->next;
        struct segment *segment = LIST_ITEM(link, struct segment, link);
        if (settle_fence(pool, &segment->fence, true))
            pool->source->destroy_fence(pool->source->context, pool->device, segment->fence);
        free_memory(pool, segment);
        segment->arena->reserved -= segment->memory.size;
        close_if_bare(pool, segment->arena);
        free(segment);
    }
    list_init(list);
}

void caulki_return_all_segments(struct pool *pool)
{
    drop_segments(pool, &pool->used);
    drop_segments(pool, &pool->empty);
    caulki_table_free(&pool->arenas);
}
