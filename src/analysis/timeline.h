/* Turns a recording's clock, which counts calls, into seconds. */
#pragma once

#include "analysis/growth.h"

/* Since the recording began. `end` is its latest reading of the clock. */
double timeline_seconds(const struct rec_header *header, uint64_t end, uint64_t clock);

/* In handles a second, or 0 if unknown. */
double timeline_rate(const struct rec_header *header, uint64_t end, struct growth growth);
