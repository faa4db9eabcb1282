#include "formats/history.h"

#include <stdbool.h>
#include <stddef.h>

void history_finish_fold(struct rec_tally *tally)
{
    union rec_cursor cursor = tally->cursor;
    if (!cursor.folded)
        return;
    /* Each step can be repeated, since it overwrites only what earlier steps have consumed. */
    for (size_t i = cursor.folded - 1U; i * 2 <= cursor.last; i++) {
        struct rec_bucket a = tally->buckets[i * 2];
        struct rec_bucket b = tally->buckets[MIN(i * 2 + 1, cursor.last)];
        tally->buckets[i] =
            (struct rec_bucket){MIN(a.low, b.low), MAX(a.high, b.high), MAX(a.bytes, b.bytes)};
        cursor.folded++;
        store_release(&tally->cursor.word, cursor.word);
        __atomic_thread_fence(__ATOMIC_RELEASE);
    }
    cursor = (union rec_cursor){.shift = (uint8_t)(cursor.shift + 1), .last = cursor.last / 2};
    store_release(&tally->cursor.word, cursor.word);
}

/* Nothing changed in the buckets that were passed over. */
static void fill_up_to(struct rec_tally *tally, uint8_t last)
{
    union rec_cursor cursor = tally->cursor;
    while (cursor.last < last)
        tally->buckets[++cursor.last] =
            (struct rec_bucket){(uint32_t)tally->live, (uint32_t)tally->live, tally->bytes};
    store_release(&tally->cursor.word, cursor.word);
}

COLD void history_advance(struct rec_tally *tally, uint64_t now)
{
    while ((now - tally->began) >> tally->cursor.shift >= REC_BUCKETS) {
        fill_up_to(tally, REC_BUCKETS - 1);
        union rec_cursor folding = tally->cursor;
        folding.folded = 1;
        store_release(&tally->cursor.word, folding.word);
        history_finish_fold(tally);
    }
    fill_up_to(tally, (uint8_t)((now - tally->began) >> tally->cursor.shift));
}

static void note_surge(struct rec_tally *tally, uint64_t now)
{
    struct rec_surge *surge = &tally->surge;
    uint64_t pause = now - tally->last_rise;
    if (!surge->rises || pause >> tally->cursor.shift ||
        (surge->rises > 1 && pause > 4 * (tally->last_rise - surge->start)))
        *surge = (struct rec_surge){.start = now, .base = tally->peak};
    else
        surge->longest_pause = MAX(surge->longest_pause, pause);
    surge->rises++;
}

APART void history_note_peak(struct rec_tally *tally, uint64_t now)
{
    if (!tally->rises || now > tally->last_rise) {
        note_surge(tally, now);
        if (tally->rises++)
            tally->longest_pause = MAX(tally->longest_pause, now - tally->last_rise);
        tally->last_rise = now;
    }
    tally->peak = tally->live;
    tally->peak_bytes = tally->bytes;
}

static void end_step(struct rec_stairs *stairs, uint64_t level, uint32_t step, bool is_warm_up)
{
    if (is_warm_up) {
        *stairs = (struct rec_stairs){.high = level, .last_rise = step};
    } else if (level < stairs->level) {
        stairs->row = 0;
    } else if (level > stairs->high) {
        uint32_t pause = stairs->last_rise ? step - stairs->last_rise : 0;
        stairs->row = pause > REC_ROW_PAUSE ? 1 : stairs->row + 1;
        stairs->longest_pause = MAX(stairs->longest_pause, pause);
        stairs->last_rise = step;
        stairs->rises++;
        stairs->high = level;
    }
    stairs->level = level;
}

void history_end_steps(struct rec_tally *tally, uint32_t steps, uint32_t first_step)
{
    if (tally->phase >= steps)
        return;
    uint32_t step = tally->phase + 1;
    end_step(&tally->stairs, tally->live, step, step <= first_step);
    end_step(&tally->byte_stairs, tally->bytes, step, step <= first_step);
    tally->phase = steps;
}
