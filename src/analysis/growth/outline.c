#include "analysis/growth/outline.h"

struct lane {
    uint64_t threads, passes;
    uint64_t rises, rounds;
};

static void add_counts(struct outline *outline, const series *tallies, bool in_bytes)
{
    struct lane lanes[REC_LANES] = {0};
    uint32_t first_round = UINT32_MAX;
    uint32_t last_round = 0;
    vec_each (tally, tallies) {
        /* Tallies without a lane are each of another thread. */
        size_t number = tally->threads ? tally->lane : (size_t)(tally - tallies->items);
        struct lane *lane = &lanes[number % REC_LANES];
        uint64_t rounds = tally->climb.rounds;
        if (in_bytes)
            rounds = tally->byte_climb.rounds - MIN(tally->byte_climb.rounds, rounds);
        lane->rises += in_bytes ? tally->byte_rises - MIN(tally->byte_rises, tally->rises) : tally->rises;
        lane->rounds += rounds;
        lane->threads = MAX(lane->threads, MAX(tally->threads, 1));
        lane->passes = MAX(lane->passes, tally->passes);
        outline->most_rounds = MAX(outline->most_rounds, rounds);
        first_round = MIN(first_round, tally->first_round);
        last_round = MAX(last_round, MAX(tally->climb.round, tally->byte_climb.round));
    }
    for (const struct lane *lane = lanes; lane < lanes + REC_LANES; lane++) {
        outline->rises += lane->rises;
        outline->rounds += lane->rounds;
        outline->passes += lane->passes;
        outline->rises_per_thread = MAX(outline->rises_per_thread, lane->rises / MAX(lane->threads, 1));
        outline->rounds_per_thread = MAX(outline->rounds_per_thread, lane->rounds / MAX(lane->threads, 1));
    }
    outline->rounds = MIN(outline->rounds, (uint64_t)(last_round - MIN(last_round, first_round)) + 1);
}

struct outline outline_of(const series *tallies, bool in_bytes)
{
    struct outline outline = {.first = UINT64_MAX, .first_time = 1e18, .is_by_product = true};
    uint64_t served = 0;
    uint64_t left = 0;
    vec_each (tally, tallies) {
        uint64_t last_rise = in_bytes ? tally->last_byte_rise : tally->last_rise;
        outline.first = MIN(outline.first, tally->began);
        outline.last_rise = MAX(outline.last_rise, MAX(last_rise, tally->began));
        outline.last_made = MAX(outline.last_made, tally->last_made);
        outline.longest_pause = MAX(outline.longest_pause, in_bytes ? UINT32_MAX : tally->longest_pause);
        outline.first_time = MIN(outline.first_time, (double)tally->first_time / 1e9);
        outline.last_time = MAX(outline.last_time, (double)tally->last_time / 1e9);
        outline.peak += tally->peak;
        outline.bytes += tally->peak_bytes;
        outline.flags |= tally->flags;
        outline.is_by_product &= tally->flags & REC_TALLY_OPTIONAL && tally->created == tally->peak;
        served += tally->served;
        left += series_left(tally).count;
    }
    add_counts(&outline, tallies, in_bytes);
    /* Only the older half is counted, so this is half of what could be. */
    outline.is_in_service = !in_bytes && !outline.is_by_product && served > 1 && 4 * served >= outline.peak;
    outline.is_held_to_exit = 4 * series_live(tallies) >= outline.peak;
    outline.is_still_held = 4 * left >= outline.peak;
    return outline;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
    return MAX(a, b) - MIN(a, b);
}

bool outlines_agree(const struct outline *a, const struct outline *b)
{
    uint64_t pause = (a->last_rise - a->first) / MAX(a->rises, 1);
    return distance(a->peak, b->peak) <= 1 && distance(a->first, b->first) <= pause &&
           distance(a->last_rise, b->last_rise) <= pause;
}
