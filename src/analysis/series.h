/* The histories of several tallies, added up. */
#pragma once

#include "base/memory.h"
#include "recording/format.h"

typedef VEC(struct rec_tally) series;

struct level {
    uint64_t low, high;
    uint64_t bytes; /* the most */
};

/*
 * Divides the clock from `first` to `last` into `count` cells. A cell takes in every bucket that it touches,
 * so its range may be too wide but is never too narrow.
 */
void series_sample(const series *tallies, uint64_t first, uint64_t last, struct level *cells, size_t count);

uint64_t series_live(const series *tallies);

/* The most handles held at once, and their bytes. Exact for one tally; else it may be too high. */
struct level series_peak(const series *tallies, uint64_t end);

/* The same from below. Tallies can peak within one bucket and yet at different moments. */
uint64_t series_certain_peak(const series *tallies, uint64_t end);

/* The most that one tally gave back and then took again: a round's worth. The final clean-up is no swing. */
uint64_t series_swing(const series *tallies);
