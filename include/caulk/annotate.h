/*
 * Annotations show the blocks of any pool to `caulk run`, which otherwise sees only the large allocations
 * that they are cut from. Without the checker they do nothing. libcaulk's allocators make these calls
 * themselves.
 *
 * `pool` is any address that stands for the pool, and `block` any value but 0 that is unique among its live
 * blocks. Any thread may call them.
 */
#ifndef CAULK_ANNOTATE_H
#define CAULK_ANNOTATE_H

#include "common.h"

/* A block was handed out, with one reference. `purpose` and `key` may be NULL. */
CAULK_API void caulk_annotate_allocated(const void *pool, uintptr_t block, size_t size,
                                        enum caulk_memory memory, const char *purpose, const char *key);

/* It has one more reference. */
CAULK_API void caulk_annotate_retained(const void *pool, uintptr_t block);

/* It has one fewer. Call this before the block can be handed out again. */
CAULK_API void caulk_annotate_released(const void *pool, uintptr_t block);

/* The pool's teardown freed it, though it was never released. It is still reported as a leak. */
CAULK_API void caulk_annotate_reclaimed(const void *pool, uintptr_t block);

/* What this thread creates between these two is the pool's cache, and is never reported. */
CAULK_API void caulk_annotate_enter_pool(void);
CAULK_API void caulk_annotate_leave_pool(void);

/*
 * One unit of the program's work has ended, such as a request or a training step. After the first, each
 * should end with no more handles or bytes than the one before, in any API. It needs no pool.
 */
CAULK_API void caulk_annotate_step(void);

#endif
