/*
 * A user's own pool. It is promised that its functions never overlap, but it may wait for a fence in any of
 * them. The device's lock is let go meanwhile: other threads' blocks then come straight from the back end,
 * and their frees are queued until the function has returned.
 */
#pragma once

#include "allocator/chores.h"

struct own_pool {
    struct caulk_pool calls; /* zeroed if the device has none */
    void *state;
    bool is_made, has_warned;
    bool is_in_call;
    struct chore *frees, **frees_end;
};

/* Makes the pool if need be. False if the back end has to serve directly. */
SLOW_PATH bool caulki_own_pool_is_ready(struct own_pool *pool, struct source *source);

int caulki_own_pool_allocate(struct own_pool *pool, struct source *source,
                             const struct caulk_request *request, struct caulk_block *block);
int caulki_own_pool_free(struct own_pool *pool, struct source *source, enum caulk_memory memory, void *stream,
                         const struct caulk_block *block);

/* It first waits its turn. */
int caulki_own_pool_trim(struct own_pool *pool, struct source *source);

/* No call may be under way. */
void caulki_own_pool_destroy(struct own_pool *pool);
