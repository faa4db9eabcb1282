/*
 * Scopes and slots own handles of any API, each with the function that destroys it.
 *
 * Both are plain values that start out zeroed, and neither may be copied or used by two threads at once. A
 * NULL handle is never owned and never destroyed, so the result of a failed create can be passed as it is.
 */
#ifndef CAULK_OWNERSHIP_H
#define CAULK_OWNERSHIP_H

#include "common.h"

/* Defines `name` as the caulk_destroy_fn that calls function((type)handle). */
#define CAULK_DEFINE_DESTROY(name, type, function)                                                           \
    static void name(void *caulk_handle, void *caulk_context)                                                \
    {                                                                                                        \
        (void)caulk_context;                                                                                 \
        (void)function((type)(uintptr_t)caulk_handle);                                                       \
    }

/* A place for one handle. Read `handle` freely, and change it only through the functions below. */
struct caulk_slot {
    void *handle;
    caulk_destroy_fn *destroy;
    void *context;
};

/* Takes over one reference to `handle`, and destroys the one held before, even if it is to the same handle.
 */
CAULK_API int caulk_slot_store(struct caulk_slot *slot, void *handle, caulk_destroy_fn *destroy,
                               void *context);

/* Empties the slot, and makes what it held the caller's. */
CAULK_API void *caulk_slot_take(struct caulk_slot *slot);

/* Empties the slot, and destroys what it held. */
CAULK_API void caulk_slot_clear(struct caulk_slot *slot);

enum { CAULK_SCOPE_INLINE = 16 };

/* Handles that end together, newest first. The fields are private. */
struct caulk_scope {
    size_t count, spill_capacity;
    struct caulk_slot *spill;
    struct caulk_slot first[CAULK_SCOPE_INLINE];
};

/*
 * Declares a scope that closes on every way out of the enclosing block: its end, return, break, goto, and
 * exceptions (in C, with -fexceptions). longjmp and exit do not close it.
 */
#ifdef __cplusplus
#define CAULK_SCOPE(name) struct caulk_scope name __attribute__((cleanup(caulk_scope_close))) = {}
#else
#define CAULK_SCOPE(name) struct caulk_scope name __attribute__((cleanup(caulk_scope_close))) = {0}
#endif

/*
 * Takes over one reference to `handle`. The first CAULK_SCOPE_INLINE need no heap, so with valid arguments
 * they cannot fail. After a failure the handle is still the caller's.
 */
CAULK_API int caulk_scope_own(struct caulk_scope *scope, void *handle, caulk_destroy_fn *destroy,
                              void *context);

/*
 * Owns a container that destroys its members, and gives up those, which must all be this scope's. `members`
 * is an array of `count` handles. If `container` is NULL, the members stay.
 */
CAULK_API int caulk_scope_own_container(struct caulk_scope *scope, void *container, caulk_destroy_fn *destroy,
                                        void *context, const void *members, size_t count);

/* Moves a handle to the scope `to`, or with NULL out to the caller. */
CAULK_API int caulk_scope_move(struct caulk_scope *scope, const void *handle, struct caulk_scope *to);

/* Destroys all that the scope owns. It is then empty, and can be used again. */
CAULK_API void caulk_scope_close(struct caulk_scope *scope);

#endif
