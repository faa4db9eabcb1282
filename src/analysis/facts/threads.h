/* The threads of a process. */
#pragma once

#include "bare/map.h"
#include "recording/reader.h"

struct crowd {
    struct map living;    /* by serial number */
    uint64_t last_upload; /* the clock, or 0 */
};

struct crowd crowd_of(struct recording *recording);
void crowd_free(struct crowd *crowd);

bool crowd_has_left(struct crowd *crowd, const struct rec_handle *handle);
