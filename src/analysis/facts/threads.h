/* The threads of a process. */
#pragma once

#include "bare/map.h"
#include "recording/reader.h"

struct threads {
    struct map living;    /* by serial number */
    uint64_t last_upload; /* the clock, or 0 */
    rec_ref in_call;      /* the latest hooked call that has not returned, or 0 */
};

struct threads threads_of(struct recording *recording);
void threads_free(struct threads *threads);

bool threads_creator_has_ended(struct threads *threads, const struct rec_handle *handle);
