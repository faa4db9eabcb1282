#include "formats/history.h"

#include "unit.h"

enum { CALLS = 20000 };

static void buckets_hold_the_true_range(void **state)
{
    (void)state;
    static struct rec_bucket truth[CALLS];
    struct rec_tally tally = {0};
    uint64_t seed = 2;
    for (uint64_t now = 0; now < CALLS; now++) {
        uint32_t before = (uint32_t)tally.live;
        bool idle = now > 3000 && now < 9000;
        if (!idle && tally.live && random_below(&seed, 100) < 48)
            history_remove(&tally, now, 10);
        else if (!idle)
            history_add(&tally, now, 10);
        truth[now] =
            (struct rec_bucket){MIN(before, (uint32_t)tally.live), MAX(before, (uint32_t)tally.live), 0};
    }
    assert_int_equal(tally.cursor.last, (CALLS - 1) >> tally.cursor.shift);
    for (uint64_t i = 0; i <= tally.cursor.last; i++) {
        struct rec_bucket range = {.low = UINT32_MAX};
        for (uint64_t now = i << tally.cursor.shift; now < MIN((i + 1) << tally.cursor.shift, CALLS); now++)
            range = (struct rec_bucket){MIN(range.low, truth[now].low), MAX(range.high, truth[now].high), 0};
        assert_int_equal(tally.buckets[i].low, range.low);
        assert_int_equal(tally.buckets[i].high, range.high);
        assert_int_equal(tally.buckets[i].bytes, range.high * 10);
    }
}

/* A kill can come after a merged bucket is stored, and before or after the cursor says so. */
static void an_interrupted_fold_can_be_finished(void **state)
{
    (void)state;
    struct rec_tally full = {0};
    for (uint64_t now = 0; now < REC_BUCKETS; now++)
        history_add(&full, now, 1);
    struct rec_tally folded = full;
    folded.cursor.folded = 1;
    history_finish_fold(&folded);
    assert_int_equal(folded.buckets[3].low, 6);
    assert_int_equal(folded.buckets[3].high, 8);

    for (size_t stored = 1; stored <= REC_BUCKETS / 2; stored++) {
        for (size_t acknowledged = stored - 1; acknowledged <= stored; acknowledged++) {
            struct rec_tally cut = full;
            for (size_t i = 0; i < stored; i++)
                cut.buckets[i] = folded.buckets[i];
            cut.cursor.folded = (uint8_t)(1 + acknowledged);
            history_finish_fold(&cut);
            assert_memory_equal(&cut, &folded, sizeof cut);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(buckets_hold_the_true_range),
                                       cmocka_unit_test(an_interrupted_fold_can_be_finished)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
