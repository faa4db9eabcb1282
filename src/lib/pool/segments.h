/*
 * The caching pool's slow path: which arena has which segments, and when they come from and go to the back
 * end.
 */
#pragma once

#include "base/compiler.h"
#include "pool/caching.h"

/* NULL if there is none. */
SLOW_PATH struct arena *caulki_find_arena(const struct pool *pool, struct arena_key key);

/*
 * Gives the arena an empty segment of at least `size` bytes, and returns its one free chunk. Needs a spare
 * chunk.
 */
SLOW_PATH int caulki_grow_arena(struct pool *pool, struct arena_key key, size_t size, struct chunk **chunk);

/* Those whose fences have passed. */
int caulki_return_empty_segments(struct pool *pool);

/* Returns every segment, whatever fails. The chunks are not touched. */
void caulki_return_all_segments(struct pool *pool);
