/*
 * The threads of a process, and how many handles they may simply be in the middle of using.
 *
 * More threads at work hold more handles, and that is no growth.
 */
#pragma once

#include "analysis/series.h"
#include "recording/reader.h"

struct crowd {
    uint64_t most;   /* threads at once */
    uint64_t moment; /* a stretch of the clock that a round of work is taken to fit into */
    VEC(struct rec_thread) living;
    struct map numbers; /* serial -> 1 + index into `living` */
};

struct crowd crowd_of(struct recording *recording, uint64_t end);
void crowd_free(struct crowd *crowd);

enum standing {
    CREATOR_ENDED,
    CREATOR_WENT_ON, /* with its work, for long after */
    JUST_CREATED,    /* as of its creator's latest call */
};

enum standing crowd_standing(struct crowd *crowd, const struct rec_handle *handle);

/* How many of the live handles may be in use, given that `settled` of them are not JUST_CREATED. */
uint64_t crowd_uses(const struct crowd *crowd, const series *tallies, uint64_t settled);

/* How many of series_peak's `peak` were held at once for certain, beyond those that may have been in use. */
uint64_t crowd_excess(const struct crowd *crowd, const series *tallies, uint64_t peak, uint64_t end);
