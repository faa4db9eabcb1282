/*
 * The back end's fences, with a count of their users, so that a thread can wait for one without the device's
 * lock while its holder lets go of it. NULL is a fence that has passed.
 */
#pragma once

#include "allocator/source.h"

struct fence {
    struct link link; /* in the source's list, until it is known to have passed */
    void *handle;
    struct fence *also; /* of another stream, which has to pass too; or the next spare one */
    uint64_t serial;
    unsigned users;
    bool has_passed;
};

/* Adds the work queued on `stream` so far to `fence`, which stays as it is after a failure. */
SLOW_PATH int caulki_fence_record(struct source *source, void *stream, struct fence **fence);

/* 0 if it has passed, or else CAULK_ERROR_BUSY or a failure. */
SLOW_PATH int caulki_fence_poll(struct source *source, struct fence *fence);

/*
 * These two unlock meanwhile, so anything may have changed afterwards, except that the device stays open. The
 * first gives CAULK_ERROR_BUSY for a graph's fence. The second passes over those, and over later ones.
 */
SLOW_PATH int caulki_fence_wait(struct source *source, struct fence *fence);
SLOW_PATH int caulki_fences_wait_for_all(struct source *source);

SLOW_PATH void caulki_fence_drop(struct source *source, struct fence *fence);
void caulki_fences_free_spares(struct source *source);

/* As caulki_fence_poll, but one that has passed is dropped and becomes NULL. */
static inline int fence_settle(struct source *source, struct fence **fence)
{
    int error = *fence ? caulki_fence_poll(source, *fence) : 0;
    if (*fence && !error) {
        caulki_fence_drop(source, *fence);
        *fence = NULL;
    }
    return error;
}
