/*
 * Decides whether the number of handles held kept rising with the program's work.
 *
 * It looks at the floor, the handles that never went away again, so churn and sawtooth do not count.
 */
#pragma once

#include "analysis/series.h"

/* Fewer handles than this are too few to show a trend. */
enum { GROWTH_LEAST = 5 };

/* By how many handles the floor rose in the stretch of the clock that shows growth. */
struct growth {
    uint64_t rise; /* 0 if none does */
    uint64_t from, to;
};

struct growth growth_of(const series *tallies, uint64_t end);
