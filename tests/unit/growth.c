/* The verdict on seeded families of shapes. */
#include "analysis/growth.h"

#include "recording/history.h"
#include "unit.h"

enum { RUNS = 200 };

/* One run: `rounds` of work, each of a few calls, after some calls of start-up. */
struct trial {
    uint64_t seed;
    uint32_t rounds, round;
    uint32_t size; /* from 20 to 99, for a shape to use as it likes */
    uint64_t level;
};

/* A shape gives the number of handles held after a round. */
typedef uint64_t shape(struct trial *trial);

static uint64_t steady_leak(struct trial *t)
{
    return t->round + 1;
}

static uint64_t occasional_leak(struct trial *t)
{
    return t->level + (random_below(&t->seed, 10) == 0);
}

static uint64_t leak_in_batches(struct trial *t)
{
    return (uint64_t)(t->round / (t->rounds / 12)) * t->size;
}

static uint64_t leak_after_warm_up(struct trial *t)
{
    return MIN(t->round * 20, t->size * 10) + t->round / 10;
}

static uint64_t late_leak(struct trial *t)
{
    return 3 + t->round - MIN(t->round, t->rounds * 4 / 5);
}

static uint64_t slow_leak_under_churn(struct trial *t)
{
    return (uint64_t)t->round * 40 / t->rounds + (t->round % 2 ? random_below(&t->seed, t->size * 3) : 0);
}

static uint64_t leak_under_sawtooth(struct trial *t)
{
    return t->round / 20 + t->round % (t->rounds / 25);
}

/* It begins in the last hundredth of the run, on top of requests in flight. */
static uint64_t leak_after_days(struct trial *t)
{
    uint32_t since = t->round - MIN(t->round, t->rounds - t->rounds / 100);
    return t->size + random_below(&t->seed, 8) + since / 4;
}

static uint64_t loaded_at_start(struct trial *t)
{
    return t->size;
}

static uint64_t bounded_cache(struct trial *t)
{
    return MIN(t->round, t->rounds * t->size / 125);
}

static uint64_t cache_of_random_keys(struct trial *t)
{
    uint32_t keys = t->rounds / 4;
    return t->level + (random_below(&t->seed, keys) >= t->level);
}

static uint64_t sawtooth(struct trial *t)
{
    return t->round % (t->rounds * t->size / 300);
}

static uint64_t irregular_collections(struct trial *t)
{
    return random_below(&t->seed, t->rounds / 20) == 0 || t->level > t->rounds / 8 ? 0 : t->level + 1;
}

static uint64_t busy_queue(struct trial *t)
{
    return t->size + random_below(&t->seed, t->size);
}

static uint64_t two_models(struct trial *t)
{
    return t->round < t->rounds * 9 / 10 ? t->size : 2 * t->size;
}

static uint64_t warm_up(struct trial *t)
{
    uint32_t rounds = t->rounds * t->size / 200;
    uint64_t left = rounds - MIN(t->round, rounds);
    return 500 - 500 * left * left / rounds / rounds + random_below(&t->seed, 5);
}

/* A second model is loaded, one handle a round, and the work then goes on for as long again. */
static uint64_t reload_after_days(struct trial *t)
{
    uint32_t start = t->rounds - 2 * t->size;
    return t->size + MIN(t->round - MIN(t->round, start), t->size);
}

static uint64_t rare_collections(struct trial *t)
{
    return random_below(&t->seed, t->rounds / 40) == 0 ? 0 : t->level + 1;
}

static bool grows(shape *next, uint64_t seed, uint32_t rounds)
{
    struct trial trial = {.seed = seed * 977, .rounds = rounds};
    trial.size = 20 + random_below(&trial.seed, 80);
    uint32_t calls = 1 + random_below(&trial.seed, 20);
    uint64_t now = random_below(&trial.seed, 5000);
    struct rec_tally tally = {0};
    for (; trial.round < trial.rounds; trial.round++, now += calls) {
        trial.level = next(&trial);
        if (!tally.created)
            tally.origin = now + 1;
        while (tally.live < trial.level)
            history_add(&tally, ++now, 0);
        while (tally.live > trial.level)
            history_remove(&tally, now, 0);
    }
    return growth_of(&(series){&tally, 1}, now).rise > 0;
}

static void check_family(const char *name, shape *next, uint32_t rounds, int least, int most)
{
    int growing = 0;
    for (uint64_t seed = 0; seed < RUNS; seed++)
        growing += grows(next, seed, rounds << (seed % 4));
    print_message("%-24s %3d of %d growing\n", name, growing, RUNS);
    assert_in_range(growing, least, most);
}

#define LEAK(shape) check_family(#shape, shape, 1000, RUNS * 95 / 100, RUNS)
#define SOUND(shape) check_family(#shape, shape, 1000, 0, RUNS / 100)

static void leaks_are_growing(void **state)
{
    (void)state;
    LEAK(steady_leak);
    LEAK(occasional_leak);
    LEAK(leak_in_batches);
    LEAK(leak_after_warm_up);
    LEAK(late_leak);
    LEAK(slow_leak_under_churn);
    LEAK(leak_under_sawtooth);
    check_family("leak_after_days", leak_after_days, 30000, RUNS * 95 / 100, RUNS);
}

static void sound_shapes_are_not(void **state)
{
    (void)state;
    SOUND(loaded_at_start);
    SOUND(bounded_cache);
    SOUND(cache_of_random_keys);
    SOUND(sawtooth);
    SOUND(irregular_collections);
    SOUND(busy_queue);
    SOUND(two_models);
    SOUND(warm_up);
    SOUND(rare_collections);
    check_family("reload_after_days", reload_after_days, 30000, 0, RUNS / 100);
}

static void short_runs_count_from_five_rounds(void **state)
{
    (void)state;
    for (uint32_t rounds = 1; rounds < 100; rounds++)
        for (uint64_t seed = 0; seed < 40; seed++)
            assert_int_equal(grows(steady_leak, seed, rounds) ? rounds : 0,
                             rounds >= GROWTH_LEAST ? rounds : 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(leaks_are_growing),
                                       cmocka_unit_test(sound_shapes_are_not),
                                       cmocka_unit_test(short_runs_count_from_five_rounds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
