/*
 * What must not run under the device's lock, because it is the user's code or may wait: a line of the log, a
 * handle's destroy function, or a free that waits for the device. Whoever next unlocks the device does it.
 */
#pragma once

#include "allocator/source.h"

/* It is from malloc. */
struct chore {
    struct chore *next;
    enum { CHORE_LOG, CHORE_DESTROY, CHORE_FREE, CHORE_POOL_FREE } kind; /* the last is only ever deferred */
    struct fence *fence;                                                 /* while it is deferred */
    enum caulk_log_level level;
    enum caulk_memory memory;
    struct caulk_block block; /* or in its id, the handle */
    caulk_destroy_fn *destroy;
    void *context; /* of that, or the stream of a pool's block */
    char text[];
};

static inline void chores_add(struct source *source, struct chore *chore)
{
    chore->next = NULL;
    *source->chores_end = chore;
    source->chores_end = &chore->next;
}

/* The line begins with the device's number. */
SLOW_PATH void caulki_log_later(struct source *source, enum caulk_log_level level, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* False without host memory. */
bool caulki_free_later(struct source *source, enum caulk_memory memory, const struct caulk_block *block);

SLOW_PATH void caulki_unlock_and_do_chores(struct source *source);
