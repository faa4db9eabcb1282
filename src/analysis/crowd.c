#include "analysis/crowd.h"

struct crowd crowd_of(struct recording *recording, uint64_t end)
{
    struct crowd crowd = {.moment = end / 2};
    for (rec_ref ref = 0; (ref = recording_next(recording, REC_THREAD, ref));) {
        struct rec_thread thread;
        if (!recording_thread(recording, ref, &thread))
            continue;
        crowd.most++;
        if (thread.serial) {
            *vec_add(&crowd.living) = thread;
            map_set(&crowd.numbers, thread.serial, 0, crowd.living.count);
        }
    }
    return crowd;
}

void crowd_free(struct crowd *crowd)
{
    free(crowd->living.items);
    map_clear(&crowd->numbers);
}

enum standing crowd_standing(struct crowd *crowd, const struct rec_handle *handle)
{
    size_t number = map_get(&crowd->numbers, handle->thread, 0);
    if (!number)
        return CREATOR_ENDED;
    uint64_t clock = crowd->living.items[number - 1].clock;
    return clock - MIN(clock, handle->born) <= crowd->moment ? JUST_CREATED : CREATOR_WENT_ON;
}

/* Each thread has a tally of its own, until there are more threads than lanes. */
static uint64_t creators(const struct crowd *crowd, const series *tallies)
{
    uint64_t per_lane = (crowd->most + REC_LANES - 1) / REC_LANES;
    return tallies->count == 1 ? 1 : MIN(crowd->most, tallies->count * per_lane);
}

uint64_t crowd_uses(const struct crowd *crowd, const series *tallies, uint64_t settled)
{
    uint64_t threads = MIN(crowd->living.count, creators(crowd, tallies));
    bool churns = false;
    vec_each (tally, tallies)
        churns |= tally->created > tally->live;
    if (threads < 2 || !churns)
        return 0;
    uint64_t live = series_live(tallies);
    return MAX(threads - 1, MIN(live - MIN(live, settled), threads * series_swing(tallies)));
}

uint64_t crowd_excess(const struct crowd *crowd, const series *tallies, uint64_t peak, uint64_t end)
{
    uint64_t threads = creators(crowd, tallies);
    if (threads < 2)
        return peak;
    uint64_t held = series_certain_peak(tallies, end);
    return held - MIN(held, MAX(threads - 1, threads * series_swing(tallies)));
}
