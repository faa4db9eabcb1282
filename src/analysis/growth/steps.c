#include "analysis/growth/steps.h"

#include "formats/history.h"

/* Nobody has promised that frames are alike, and a swapchain's images each bring their own handles. */
enum { STEPS_ENOUGH = 3, FRAMES_ENOUGH = 5 };

struct growth steps_judge(const struct rec_header *header, const series *tallies,
                          const struct outline *outline, bool in_bytes)
{
    bool are_marked = header->flags & REC_MARKS_STEPS;
    bool are_promised = are_marked && !(header->flags & REC_INFERS_STEPS);
    struct growth growth = {
        .trend = TREND_UNSURE, .in_bytes = in_bytes, .stretch = {outline->first, outline->last_rise}};
    /* What rose after the last step is beyond them. */
    bool is_level = header->steps && outline->last_rise <= header->step_clock;
    for (size_t i = 0; header->steps && i < tallies->count; i++) {
        struct rec_tally tally = tallies->items[i];
        history_end_steps(&tally, header->steps, header->first_step);
        const struct rec_stairs *stairs = in_bytes ? &tally.byte_stairs : &tally.stairs;
        uint64_t since = header->steps - MIN(header->steps, MAX(stairs->last_rise, header->first_step));
        bool goes_on = since < MAX(MIN(stairs->longest_pause, REC_ROW_PAUSE), 1) + MIN(stairs->row / 4, 2);
        if (goes_on && stairs->row >= (are_marked ? STEPS_ENOUGH : FRAMES_ENOUGH) &&
            (are_promised || ((are_marked || outline->rises >= FRAMES_ENOUGH) && !outline->is_in_service))) {
            growth.trend = TREND_GROWING;
            growth.rounds = MAX(growth.rounds, stairs->row);
        }
        growth.rise += stairs->high;
        growth.stepped |= are_marked && (growth.trend == TREND_GROWING || stairs->longest_pause);
        /* What rose over many steps and then stopped may be a leak in a stage that ended. */
        is_level &= since >= MAX(STEPS_ENOUGH, 3ULL * stairs->longest_pause) && stairs->rises < ROUNDS_ENOUGH;
    }
    if (is_level && growth.trend != TREND_GROWING)
        growth.trend = TREND_CONSTANT;
    return growth;
}
