/*
 * A source is one device of the back end, as pools see it. Every back-end call for memory or a fence passes
 * through it, so it alone keeps the limit, counts what is reserved, and stops calls to a device that is lost.
 * It has the device's lock, which all of its functions need.
 */
#pragma once

#include "allocator/settings.h"
#include "base/list.h"
#include "base/lock.h"

struct source {
    struct lock lock;
    struct chore *chores, **chores_end; /* see chores.h */
    bool lost; /* frees succeed and fences have passed, with no call to the back end */
    const struct settings *settings;
    int device;
    const struct caulk_request *request; /* that is being served, or NULL */
    size_t reserved, peak_reserved, pinned;
    uint64_t allocations, frees;

    /* See fences.h. */
    struct link fences; /* oldest first */
    struct fence *spare_fences;
    uint64_t fences_made;
    atomic_uint outside; /* threads that are in the back end without the lock, and keep the device open */
    bool is_closing;

    /* For a user's own pool; see own_pool.h. */
    struct caulk_backend calls;
    struct fence **substitute; /* if not NULL, what its next record_fence takes */
};

bool caulki_source_init(struct source *source, const struct settings *settings, int device);

/* Makes a callback's result an error. The second is for calls that a lost device makes needless. */
int caulki_source_failed(struct source *source, int result, const char *callback);
int caulki_source_unless_lost(struct source *source, int result, const char *callback);

/* `block` has the size. */
int caulki_source_allocate(struct source *source, enum caulk_memory memory, struct caulk_block *block);
int caulki_source_free(struct source *source, enum caulk_memory memory, const struct caulk_block *block);

int caulki_source_reserve(struct source *source, size_t size, void **address);
void caulki_source_unreserve(struct source *source, size_t size, void *address);
int caulki_source_map(struct source *source, void *address, void **page);
int caulki_source_unmap(struct source *source, void *address, void *page);

/* Lets go of the lock for a moment, so that other threads can get on. */
void caulki_source_pause(struct source *source);

static inline bool source_was_reset(const struct source *source)
{
    const struct caulk_backend *backend = &source->settings->backend;
    return source->lost || (backend->was_reset && backend->was_reset(backend->context, source->device));
}
