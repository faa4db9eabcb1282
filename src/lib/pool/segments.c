#include "pool/segments.h"

#include "base/error.h"
#include "pool/pages.h"

#include <stdlib.h>

enum { PAGE = 2 << 20 /* drivers map device memory in these */ };

static uint64_t hash_key(struct arena_key key)
{
    return hash_word(hash_word((uintptr_t)key.stream + (key.owner << 20)) + ((uint64_t)key.variant << 16) +
                     ((uint64_t)key.memory << 8) + key.size_class);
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
    if (pool->recent[arena->key.size_class] == arena)
        pool->recent[arena->key.size_class] = NULL;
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

static int free_memory(struct pool *pool, struct segment *segment, bool anyway)
{
    return segment->pages ? caulki_pages_close(pool, segment, anyway)
                          : caulki_source_free(pool->source, segment->arena->key.memory, &segment->memory);
}

/* CAULK_ERROR_BUSY if work may still use it. */
static int return_segment(struct pool *pool, struct segment *segment)
{
    int error = segment->waiting ? CAULK_ERROR_BUSY : fence_settle(pool->source, &segment->fence);
    if (!error)
        error = free_memory(pool, segment, false);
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
    struct arena_key own = segment->arena->key;
    return !segment->waiting &&
           (same_arena(own, key) || (same_memory(own, key) && own.size_class == key.size_class &&
                                     !own.is_captured && !key.is_captured));
}

/* The smallest empty segment that is large enough, and that no other stream may still be using. */
static struct segment *find_idle(struct pool *pool, struct arena_key key, size_t size)
{
    struct segment *best = NULL;
    for (struct link *link = pool->empty.next; link != &pool->empty; link = link->next) {
        struct segment *segment = LIST_ITEM(link, struct segment, link);
        if (could_serve(segment, key) && segment->memory.size >= size &&
            (!best || segment->memory.size < best->memory.size) &&
            (segment->arena->key.stream == key.stream || fence_settle(pool->source, &segment->fence) == 0))
            best = segment;
    }
    return best;
}

/*
 * Without this, a model whose tensors grow keeps a segment of every size that it has outgrown. Only smaller
 * segments give way to a larger one, so a loop cannot keep trading them back and forth. Those of a graph that
 * is gone go too.
 */
static void return_outgrown(struct pool *pool, struct arena_key key, size_t size)
{
    for (struct link *link = pool->empty.next, *next; link != &pool->empty; link = next) {
        next = link->next;
        struct segment *segment = LIST_ITEM(link, struct segment, link);
        struct arena_key own = segment->arena->key;
        bool is_outgrown =
            same_memory(own, key) && !own.size_class == !key.size_class && segment->memory.size < size;
        if (is_outgrown || own.is_captured)
            return_segment(pool, segment); /* one that cannot go now just stays */
    }
}

/* Where memory is short it settles for less, down to just `size`. */
static int allocate_memory(struct pool *pool, const struct arena *arena, size_t size,
                           struct caulk_block *memory)
{
    const struct growth *rule = &pool->source->settings->quirks.growth;
    size_t growth = arena->reserved / rule->divisor;
    growth = growth < rule->least ? rule->least : growth < rule->most ? growth : rule->most;
    for (size_t wanted = round_up(growth > size ? growth : size, PAGE);; wanted /= 2) {
        *memory = (struct caulk_block){.size = round_up(wanted > size ? wanted : size, pool->granule)};
        int error = caulki_source_allocate(pool->source, arena->key.memory, memory);
        if (error != CAULK_ERROR_OUT_OF_MEMORY || wanted <= size)
            return error;
    }
}

static int add_segment(struct pool *pool, struct arena *arena, size_t size, struct chunk **chunk)
{
    struct segment *segment = calloc(1, sizeof *segment);
    int error = !segment                ? FAIL_HOST_MEMORY("a segment's record")
                : arena->key.is_virtual ? caulki_pages_open(pool, segment, size)
                                        : allocate_memory(pool, arena, size, &segment->memory);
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
    if (!idle && !key.is_captured)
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
        int error = return_segment(pool, LIST_ITEM(link, struct segment, link));
        if (error && error != CAULK_ERROR_BUSY)
            return error;
    }
    return 0;
}

static void drop_segments(struct pool *pool, struct link *list)
{
    for (struct link *link = list->next, *next; link != list; link = next) {
        next = link->next;
        struct segment *segment = LIST_ITEM(link, struct segment, link);
        caulki_fence_drop(pool->source, segment->fence);
        free_memory(pool, segment, true);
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
