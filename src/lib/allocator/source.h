/*
 * A source is one device of the back end, as pools see it. Every back-end call for memory or a fence passes
 * through it, so it alone keeps the limit, counts what is reserved, and stops calls to a device that is lost.
 */
#pragma once

#include "allocator/settings.h"

struct source {
    struct caulk_backend calls;
    const struct settings *settings;
    size_t reserved, peak_reserved;
    uint64_t allocations, frees;
    bool lost; /* frees succeed and fences have passed, with no call to the back end */
};

void caulki_source_init(struct source *source, const struct settings *settings);
