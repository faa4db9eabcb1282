/* Shapes that leak. */
#include "growth.h"

#include <unistd.h>

static void leak_for(int rounds)
{
    for (int i = 0; i < rounds; i++) {
        loom_launch(leak(4096));
        work();
    }
}

static void every_round(void)
{
    leak_for(knob(25, 1000));
}

static void one_in_a_hundred(void)
{
    bool by_chance = pick(0, 1);
    for (int i = knob(30, 60) * 100; i > 0; i--) {
        if (by_chance ? !pick(0, 99) : i % 100 == 0)
            leak(4096);
        work();
    }
}

/* The knob of these three is the length of the other stages, in hundredths of the leak's. */
static void first_stage(void)
{
    int rounds = pick(30, 300);
    leak_for(rounds);
    work_for(rounds * knob(1, 2000) / 100);
}

static void middle_stage(void)
{
    int rounds = pick(30, 300);
    work_for(rounds * knob(1, 2000) / 100);
    leak_for(rounds);
    work_for(rounds * knob(1, 2000) / 100);
}

static void last_stage(void)
{
    int rounds = pick(30, 300);
    struct model model = load_model(pick(10, 100), false);
    run_model(&model, 1);
    work_for(rounds * knob(1, 2000) / 100);
    leak_for(rounds);
}

static void between_evaluations(void)
{
    int rounds = pick(15, 100);
    int evaluation = rounds * knob(10, 1000) / 100;
    for (int epochs = pick(2, 10); epochs > 0; epochs--) {
        leak_for(rounds);
        work_for(epochs > 1 ? evaluation : evaluation * pick(1, 5));
    }
}

static void few_and_huge(void)
{
    for (int i = knob(6, 15); i > 0; i--) {
        loom_launch(leak((size_t)pick(64, 512) << 20));
        work();
    }
}

static void then_teardown(void)
{
    int count = knob(10, 500);
    for (int i = 0; i < count; i++)
        replace(i, loom_allocate(4096));
    leak_for(pick(30, 300));
    for (int i = 0; i < count; i++) {
        loom_wait();
        replace(i, NULL);
    }
}

static void then_idle(void)
{
    leak_for(pick(30, 300));
    stand_idle();
}

static void bursts(void)
{
    for (int i = pick(3, 8); i > 0; i--) {
        leak_for(pick(20, 40));
        work_for(pick(0, 1) * pick(50, 900));
        usleep((useconds_t)pick(0, 150) * 1000);
    }
}

static loom_buffer leak_by_size(size_t bytes)
{
    return loom_allocate(bytes);
}

static void one_grows(void)
{
    size_t bytes = (size_t)pick(0, 1000) * 4096;
    bool frees_first = pick(0, 1);
    for (int i = knob(30, 1000); i > 0; i--) {
        if (frees_first)
            replace(0, NULL);
        replace(0, leak_by_size(bytes += (size_t)pick(1, 4) * 4096));
        work();
    }
}

static loom_buffer leak_or_not(void)
{
    return loom_allocate(4096);
}

/* One stack makes both the teeth and the leak. */
static void under_sawtooth(void)
{
    int tooth = knob(5, 100);
    int every = pick(1, 20);
    for (int i = 0, rounds = pick(25, 60) * (tooth > every ? tooth : every); i < rounds; i++) {
        for (int place = 0; i % tooth == 0 && place < tooth; place++)
            replace(place, NULL);
        loom_buffer buffer = leak_or_not();
        if (i % every == 0)
            keep(buffer);
        else
            replace(i % tooth, buffer);
        work();
    }
}

static void after_warm_up(void)
{
    int warm = knob(10, 200);
    for (int i = 0, rounds = pick(400, 1000); i < rounds; i++) {
        for (int made = i < 10 ? warm / 10 : i % 10 == 0; made > 0; made--)
            leak(4096);
        work();
    }
}

/* The knob is for how many thousandths of the run the stack has been leaking. */
static void begins_late(void)
{
    int rounds = pick(4000, 6000);
    for (int i = 0, start = rounds - rounds * knob(10, 600) / 1000; i < rounds; i++) {
        loom_buffer buffer = leak_or_not();
        if (i >= start)
            keep(buffer);
        else
            replace(pick(0, 3), buffer);
        work();
    }
}

static void descend(int path, int depth) /* NOLINT(misc-no-recursion) */
{
    if (!depth)
        loom_launch(leak(4096));
    else if (path % 2)
        descend(path / 2, depth - 1); /* NOLINT(bugprone-branch-clone): each is another stack */
    else
        descend(path / 2, depth - 1);
}

static void many_stacks(void)
{
    int depth = knob(2, 12);
    for (int i = pick(120, 400); i > 0; i--) {
        descend(pick(0, 4095), depth);
        work();
    }
}

static void *keep_busy(void *rounds)
{
    work_for(*(int *)rounds);
    return NULL;
}

static void beside_busier_thread(void)
{
    int rounds = pick(30, 200);
    int busy_rounds = rounds * knob(2, 50);
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, keep_busy, &busy_rounds));
    leak_for(rounds);
    pthread_join(thread, NULL);
}

static void leak_once(void)
{
    leak_for(1);
}

static void each_ended_thread(void)
{
    for (int i = knob(25, 100); i > 0; i--)
        run_in_thread(leak_once);
}

const struct shape leaky_shapes[] = {
    {"every_round", every_round, false},
    {"one_in_a_hundred", one_in_a_hundred, false},
    {"first_stage", first_stage, false},
    {"middle_stage", middle_stage, false},
    {"last_stage", last_stage, false},
    {"between_evaluations", between_evaluations, false},
    {"few_and_huge", few_and_huge, false},
    {"then_teardown", then_teardown, false},
    {"then_idle", then_idle, true},
    {"bursts", bursts, true},
    {"one_grows", one_grows, false},
    {"under_sawtooth", under_sawtooth, false},
    {"after_warm_up", after_warm_up, false},
    {"begins_late", begins_late, false},
    {"many_stacks", many_stacks, false},
    {"beside_busier_thread", beside_busier_thread, false},
    {"each_ended_thread", each_ended_thread, false},
    {NULL, NULL, false},
};
