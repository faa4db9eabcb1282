/*
 * A tally's history: how many handles it held, from its first one to now, in a fixed number of buckets.
 *
 * When the clock outruns the buckets, neighbours are folded together and each spans twice as much. The
 * caller serialises changes to one tally.
 */
#pragma once

#include "bare/compiler.h"
#include "formats/recording.h"

/* Makes the bucket of `now` the latest one. */
void history_advance(struct rec_tally *tally, uint64_t now);

void history_note_peak(struct rec_tally *tally, uint64_t now);

/* Takes what it holds now as its level at the end of each step from its own phase up to `steps`. */
void history_end_steps(struct rec_tally *tally, uint32_t steps, uint32_t first_step);

/* Completes a fold that a kill interrupted, or that a copy caught half done. */
void history_finish_fold(struct rec_tally *tally);

static inline struct rec_bucket *history_bucket(struct rec_tally *tally, uint64_t now)
{
    /* Another thread's clock may lag a little; its changes go to the latest bucket. */
    if (unlikely(now >= tally->began + (((uint64_t)tally->cursor.last + 1) << tally->cursor.shift)))
        history_advance(tally, now);
    return &tally->buckets[tally->cursor.last];
}

static inline void history_add(struct rec_tally *tally, uint64_t now, uint64_t bytes)
{
    struct rec_bucket *bucket = history_bucket(tally, now);
    tally->created++;
    tally->live++;
    tally->bytes += bytes;
    if (tally->live > bucket->high)
        bucket->high = (uint32_t)tally->live;
    if (tally->bytes > bucket->bytes)
        bucket->bytes = tally->bytes;
    if (tally->live > tally->peak)
        history_note_peak(tally, now);
}

static inline void history_remove(struct rec_tally *tally, uint64_t now, uint64_t bytes)
{
    struct rec_bucket *bucket = history_bucket(tally, now);
    tally->live--;
    tally->bytes -= bytes;
    if (tally->live < bucket->low)
        bucket->low = (uint32_t)tally->live;
}

/* For a quantity that is measured and not counted. */
static inline void history_set(struct rec_tally *tally, uint64_t now, uint32_t level)
{
    struct rec_bucket *bucket = history_bucket(tally, now);
    tally->created += level - MIN(level, tally->live);
    tally->live = level;
    bucket->low = MIN(bucket->low, level);
    bucket->high = MAX(bucket->high, level);
    if (tally->live > tally->peak)
        history_note_peak(tally, now);
}

/* For a stack of work. */
static inline void history_work(struct rec_tally *work, uint64_t now, uint32_t calls, uint32_t round)
{
    struct rec_bucket *bucket = history_bucket(work, now);
    work->live += work->climb.round != round;
    work->climb.round = round;
    work->last_made = MAX(work->last_made, now);
    bucket->high = (uint32_t)work->live;
    bucket->bytes = work->bytes += calls;
}

/* The index into rec_header.times for a clock of at least 1: four steps for each doubling. */
static inline unsigned history_time_step(uint64_t clock)
{
    unsigned leading = (unsigned)__builtin_clzll(clock);
    return (63 - leading) * 4 + (unsigned)((clock << leading >> 61) & 3);
}
