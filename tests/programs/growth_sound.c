/* Shapes that hold more for a while, and leak nothing. */
#include "growth.h"

static void load_and_idle(void)
{
    load_model(pick(10, 300), pick(0, 1));
    stand_idle();
}

static void load_and_work(void)
{
    struct model model = load_model(pick(10, 300), false);
    run_model(&model, knob(1, 30));
}

static void stage_and_work(void)
{
    struct model model = load_model(pick(10, 300), true);
    run_model(&model, knob(1, 30));
}

static void second_model(void)
{
    int passes[] = {pick(20, 200), knob(1, 5)};
    for (int i = 0; i < 2; i++) {
        struct model model = load_model(pick(20, 100), false);
        run_model(&model, passes[i]);
    }
}

static void pass_lazily(struct model *model)
{
    for (int i = 0; i < model->count; i++) {
        if (!model->layers[i])
            model->layers[i] = keep(loom_allocate((size_t)pick(1, 32) << 20));
        loom_launch(model->layers[i]);
    }
}

static void lazy_layers(void)
{
    struct model model = {.count = knob(4, 200)};
    for (int pass = 0; pass < 3; pass++)
        pass_lazily(&model);
}

/* The later passes come from another stack. */
static void warm_up_call(void)
{
    struct model model = {.count = knob(4, 200)};
    pass_lazily(&model);
    run_model(&model, 2);
}

/* The knob is the share of the run, in hundredths, that filling it takes. */
static void cache_fills(void)
{
    int rounds = pick(100, 2000);
    int capacity = rounds * knob(2, 90) / 100;
    for (int i = 0; i < rounds; i++) {
        if (i < capacity)
            keep(loom_allocate(4096));
        work();
    }
}

static void cache_of_random_keys(void)
{
    struct model cache = {.count = pick(20, MODEL_MAX)};
    for (int i = cache.count * knob(2, 20); i > 0; i--) {
        loom_buffer *entry = &cache.layers[pick(0, cache.count - 1)];
        if (!*entry)
            loom_launch(*entry = keep(loom_allocate(4096)));
        loom_launch(*entry);
    }
}

static void cache_evicts(void)
{
    int capacity = pick(8, 300);
    for (int i = 0, rounds = capacity * knob(12, 100) / 10; i < rounds; i++) {
        replace(i % capacity, loom_allocate((size_t)pick(1, 100) * 1024));
        work();
    }
}

/* The knob is how far the last epoch gets, in hundredths. */
static void epochs(void)
{
    int length = pick(20, 400);
    for (int i = 0, rounds = length * pick(1, 12) + length * knob(1, 100) / 100; i < rounds; i++) {
        for (int place = 0; i % length == 0 && place < length; place++)
            replace(place, NULL);
        replace(i % length, loom_allocate(4096));
        work();
    }
}

static void irregular_collections(void)
{
    int held = 0;
    for (int i = 0, mean = knob(10, 50); i < 2000; i++) {
        for (bool collects = !pick(0, mean) || held == 500; collects && held;)
            replace(--held, NULL);
        replace(held++, loom_allocate(4096));
        work();
    }
}

static void busy_queue(void)
{
    int held = 0;
    for (int i = 0, depth = knob(4, 100), rounds = pick(200, 1000); i < rounds; i++) {
        int wanted = depth + pick(0, depth);
        while (held > wanted)
            replace(--held, NULL);
        while (held < wanted)
            replace(held++, loom_allocate(4096));
        work();
    }
}

static void workspace(void)
{
    int size = 0;
    for (int i = knob(20, 3000); i > 0; i--) {
        int needed = pick(1, 1000) * pick(1, 1000);
        if (needed > size)
            replace(0, loom_allocate((size_t)(size = needed) * 1024));
        work();
    }
}

static void workspace_grows_until_it_fits(void)
{
    int rounds = pick(100, 1000);
    for (int i = 0, fits = rounds * knob(5, 80) / 100; i < rounds; i++) {
        if (i < fits)
            replace(0, loom_allocate((size_t)(i + 1) << 20));
        work();
    }
}

static void sizes_vary(void)
{
    for (int i = knob(20, 3000); i > 0; i--) {
        replace(0, loom_allocate((size_t)pick(1, 512) << 20));
        work();
    }
}

static void results_gathered(void)
{
    int count = knob(20, 500);
    for (int i = 0; i < count; i++) {
        replace(i, loom_allocate(4096));
        work();
    }
    while (count--)
        replace(count, NULL);
}

static void keep_scratch(void)
{
    loom_buffer scratch = keep(loom_allocate(64 << 20));
    for (int i = pick(1, 30); i > 0; i--)
        loom_launch(scratch);
}

static void workers_with_scratch(void)
{
    for (int i = knob(4, 64); i > 0; i--)
        start_worker(keep_scratch);
}

const struct shape sound_shapes[] = {
    {"load_and_idle", load_and_idle, true},
    {"load_and_work", load_and_work, false},
    {"stage_and_work", stage_and_work, false},
    {"second_model", second_model, false},
    {"lazy_layers", lazy_layers, false},
    {"warm_up_call", warm_up_call, false},
    {"cache_fills", cache_fills, false},
    {"cache_of_random_keys", cache_of_random_keys, false},
    {"cache_evicts", cache_evicts, false},
    {"epochs", epochs, false},
    {"irregular_collections", irregular_collections, false},
    {"busy_queue", busy_queue, false},
    {"workspace", workspace, false},
    {"workspace_grows_until_it_fits", workspace_grows_until_it_fits, false},
    {"sizes_vary", sizes_vary, false},
    {"results_gathered", results_gathered, false},
    {"workers_with_scratch", workers_with_scratch, false},
    {NULL, NULL, false},
};
