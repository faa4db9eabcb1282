#include "analysis/growth.h"

enum {
    CELLS = 64,
    EPILOGUE_CALLS = 32, /* waiting and reading results back after the last round of work */
    LATE_LEAST = 8,      /* handles, for growth that begins late */
    SURGE_LEAST = 32,    /* new peaks, for growth that begins very late */
    WINDOWS = 8,
};

struct outline {
    uint64_t first;
    uint64_t last_rise;
    uint64_t longest_pause;
    uint64_t rises;
    uint64_t bucket_width;
    bool churns;     /* handles came and went */
    bool by_product; /* the calls could have declined them, and none was released */
};

static struct outline outline_of(const series *tallies)
{
    struct outline outline = {.first = UINT64_MAX, .by_product = true};
    vec_each (tally, tallies) {
        outline.first = MIN(outline.first, tally->origin);
        outline.last_rise = MAX(outline.last_rise, MAX(tally->last_rise, tally->origin));
        outline.longest_pause = MAX(outline.longest_pause, tally->longest_pause);
        outline.rises += tally->rises;
        outline.bucket_width = MAX(outline.bucket_width, 1ULL << tally->cursor.shift);
        outline.churns |= tally->created > tally->peak;
        outline.by_product &= tally->flags & REC_TALLY_OPTIONAL && tally->created == tally->live;
    }
    return outline;
}

/* Whether the quiet since the last new peak is too short to say that the rise has stopped. */
static bool peaks_go_on(const struct outline *outline, uint64_t end)
{
    uint64_t span = outline->last_rise - outline->first;
    uint64_t quiet = end - MIN(end, outline->last_rise);
    /*
     * No cache is made of by-products such as a command's event. They stopped because their stage of the
     * work did, as when a pipeline drains, and would have gone on with more input.
     */
    if (outline->by_product && span >= end / 4)
        return true;
    return quiet <= MAX(span / 10, MIN(span / 2, MAX(2 * outline->longest_pause, EPILOGUE_CALLS)));
}

/* A cache that fills ever more slowly is levelling off. One handle is allowed for rounding. */
static bool keeps_pace(uint64_t earlier_rise, uint64_t later_rise)
{
    return 5 * (later_rise + 1) > 2 * earlier_rise;
}

/* The rise over the last three of four quarters, if each has some. The first is left to warming up. */
static uint64_t steady_rise(const uint64_t *floor, size_t from, size_t to)
{
    uint64_t marks[4];
    for (size_t i = 0; i < 4; i++)
        marks[i] = floor[from + (to - from) * (i + 1) / 4];
    bool steady = marks[0] < marks[1] && marks[1] < marks[2] && marks[2] < marks[3];
    return steady && keeps_pace(marks[1] - marks[0], marks[3] - marks[2]) ? marks[3] - marks[0] : 0;
}

static uint64_t deepest_fall(const struct level *cells, size_t count)
{
    uint64_t highest_low = 0;
    uint64_t fall = 0;
    for (size_t i = 0; i < count; i++) {
        highest_low = MAX(highest_low, cells[i].low);
        fall = MAX(fall, highest_low - cells[i].low);
    }
    return fall;
}

/* Any curve looks straight from close by, so a late rise must be steeper and higher than what came before. */
static bool stands_out(const struct level *cells, const uint64_t *floor, size_t from, uint64_t rise)
{
    uint64_t earlier_peak = 0;
    for (size_t i = 0; i < from; i++)
        earlier_peak = MAX(earlier_peak, cells[i].high);
    uint64_t earlier_rise = floor[from] - floor[from - (CELLS - from) * 3 / 4];
    return rise >= LATE_LEAST && rise > 3 * earlier_rise && floor[CELLS] >= earlier_peak + rise * 3 / 4;
}

/* The plain case: it is still setting new peaks, and got there steadily. */
static struct growth climb(const series *tallies, const struct outline *outline, uint64_t end)
{
    if (!peaks_go_on(outline, end) || outline->last_rise - outline->first <= outline->bucket_width)
        return (struct growth){0};
    /* The bucket of the last peak may also hold the clean-up, so the peak itself stands in for it. */
    struct level cells[CELLS];
    uint64_t floor[CELLS + 1];
    uint64_t span = outline->last_rise - outline->bucket_width - outline->first;
    series_sample(tallies, outline->first + 1, outline->last_rise - outline->bucket_width, cells, CELLS);
    floor[CELLS] = series_peak(tallies, end).high;
    for (size_t i = CELLS; i-- > 0;)
        floor[i] = MIN(cells[i].low, floor[i + 1]);

    /* The last tooth of a sawtooth rises too, but no further than earlier ones fell. */
    uint64_t noise = 2 * deepest_fall(cells, CELLS);
    for (size_t window = CELLS; window >= CELLS / 8; window /= 2) {
        size_t from = CELLS - window;
        uint64_t rise = steady_rise(floor, from, CELLS);
        if (rise > noise && (!from || stands_out(cells, floor, from, rise)))
            return (struct growth){rise, outline->first + span * (from + window / 4) / CELLS,
                                   outline->last_rise};
    }
    return (struct growth){0};
}

/* A slow leak under churn sets new peaks rarely, but lifts the lowest point of one window after another. */
static struct growth creep(const series *tallies, const struct outline *outline, uint64_t end)
{
    uint64_t span = end - MIN(end, outline->first);
    if (!outline->churns || span / WINDOWS < outline->bucket_width)
        return (struct growth){0};
    struct level windows[WINDOWS];
    span -= MAX(span / 32, outline->bucket_width);
    series_sample(tallies, outline->first, outline->first + span, windows, WINDOWS);
    for (size_t i = 1; i < WINDOWS; i++)
        if (windows[i].low <= windows[i - 1].low)
            return (struct growth){0};
    uint64_t early = windows[3].low - windows[1].low;
    uint64_t late = windows[WINDOWS - 1].low - windows[WINDOWS - 3].low;
    uint64_t rise = keeps_pace(early, late) ? windows[WINDOWS - 1].low - windows[1].low : 0;
    return (struct growth){rise, outline->first + span / WINDOWS, outline->first + span - span / WINDOWS};
}

/* A rise too recent for the buckets to show its shape. It must be unbroken, and like nothing before it. */
static struct growth surge(const series *tallies, const struct rec_tally *tally,
                           const struct outline *outline, uint64_t end)
{
    const struct rec_surge *surge = &tally->surge;
    uint64_t start = MIN(surge->start, tally->last_rise);
    uint64_t span = tally->last_rise - start;
    uint64_t age = start - MIN(start, outline->first + outline->bucket_width);
    if (surge->rises < SURGE_LEAST || span > age / 6 || surge->longest_pause > span / 4 ||
        end - MIN(end, tally->last_rise) > MAX(span / 10, 2 * surge->longest_pause))
        return (struct growth){0};
    struct level before[2];
    series_sample(tallies, outline->first, outline->first + age, before, COUNT_OF(before));
    uint64_t rise = tally->peak - MIN(tally->peak, surge->base);
    bool stands_out = rise > 2 * (before[1].high - before[1].low) &&
                      series_live(tallies) >= MAX(before[0].high, before[1].high) + rise * 3 / 4;
    return (struct growth){stands_out ? rise : 0, start, tally->last_rise};
}

struct growth growth_of(const series *tallies, uint64_t end)
{
    struct outline outline = outline_of(tallies);
    if (outline.rises < GROWTH_LEAST)
        return (struct growth){0};
    struct growth growth = climb(tallies, &outline, end);
    if (!growth.rise)
        growth = creep(tallies, &outline, end);
    vec_each (tally, tallies)
        if (!growth.rise)
            growth = surge(tallies, tally, &outline, end);
    return growth;
}
