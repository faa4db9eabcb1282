/*
 * Runs one shape with many seeds, and prints each run's pid.
 * Usage: growth SHAPE tidy|handler|never|killed RUNS [KNOB]
 */
#include "growth.h"

#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KEPT_MAX = 1 << 18, PLACES = 512, WORKERS_MAX = 64 };

static uint64_t seed;
static int fixed_knob = -1;
static loom_buffer kept[KEPT_MAX], places[PLACES];
static int kept_count;
static pthread_t workers[WORKERS_MAX];
static int worker_count;
static sem_t worker_is_ready, workers_may_end;

int pick(int least, int most)
{
    uint64_t x = __atomic_add_fetch(&seed, 0x9e3779b97f4a7c15U, __ATOMIC_RELAXED);
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return least + (int)((x >> 33) % (uint64_t)(most - least + 1));
}

int knob(int least, int most)
{
    return fixed_knob >= 0 ? fixed_knob : pick(least, most);
}

loom_buffer keep(loom_buffer buffer)
{
    int index = __atomic_fetch_add(&kept_count, 1, __ATOMIC_RELAXED);
    CHECK(index < KEPT_MAX);
    return kept[index] = buffer;
}

loom_buffer leak(size_t bytes)
{
    return keep(loom_allocate(bytes));
}

void replace(int place, loom_buffer buffer)
{
    loom_free(places[place]);
    places[place] = buffer;
}

void work(void)
{
    loom_buffer scratch = loom_allocate((size_t)pick(1, 64) * 1024);
    loom_upload(scratch);
    loom_launch(scratch);
    loom_wait();
    loom_free(scratch);
}

void work_for(int rounds)
{
    for (int i = 0; i < rounds; i++)
        work();
}

void stand_idle(void)
{
    usleep((useconds_t)pick(1100, 1200) * 1000);
}

struct model load_model(int count, bool through_staging)
{
    struct model model = {.count = count};
    for (int i = 0; i < count; i++) {
        size_t bytes = (size_t)pick(1, 64) << 20;
        loom_buffer staging = through_staging ? loom_allocate(bytes) : NULL;
        model.layers[i] = keep(loom_allocate(bytes));
        loom_upload(model.layers[i]);
        if (staging)
            loom_submit();
        loom_free(staging);
    }
    return model;
}

void run_model(const struct model *model, int passes)
{
    for (int i = 0; i < passes * model->count; i++)
        loom_launch(model->layers[i % model->count]);
}

static void *run_and_stay(void *run)
{
    ((void (*)(void))run)();
    sem_post(&worker_is_ready);
    sem_wait(&workers_may_end);
    return NULL;
}

void start_worker(void (*run)(void))
{
    CHECK(worker_count < WORKERS_MAX &&
          !pthread_create(&workers[worker_count++], NULL, run_and_stay, (void *)run));
    sem_wait(&worker_is_ready);
}

static void *run_once(void *run)
{
    ((void (*)(void))run)();
    return NULL;
}

void run_in_thread(void (*run)(void))
{
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, run_once, (void *)run) && !pthread_join(thread, NULL));
}

/* It waits for each, as bindings do. */
static void free_all(void)
{
    while (kept_count) {
        loom_wait();
        loom_free(kept[--kept_count]);
    }
    for (int i = 0; i < PLACES; i++)
        replace(i, NULL);
}

static void run_to_the_end(const struct shape *shape, const char *ending)
{
    sem_init(&worker_is_ready, 0, 0);
    sem_init(&workers_may_end, 0, 0);
    if (strcmp(ending, "handler") == 0)
        atexit(free_all);
    shape->run();
    if (strcmp(ending, "killed") == 0)
        raise(SIGKILL);
    for (int i = 0; i < worker_count; i++)
        sem_post(&workers_may_end);
    for (int i = 0; i < worker_count; i++)
        pthread_join(workers[i], NULL);
    if (strcmp(ending, "tidy") == 0)
        free_all();
}

static const struct shape *find_shape(const char *name)
{
    const struct shape *const lists[] = {sound_shapes, leaky_shapes, rule_shapes};
    for (size_t i = 0; i < sizeof lists / sizeof lists[0]; i++)
        for (const struct shape *shape = lists[i]; shape->name; shape++)
            if (strcmp(shape->name, name) == 0)
                return shape;
    return NULL;
}

int main(int count, char **arguments)
{
    CHECK(count >= 4);
    const struct shape *shape = find_shape(arguments[1]);
    CHECK(shape);
    long runs = strtol(arguments[3], NULL, 10);
    const char *first_seed = getenv("SEED");
    fixed_knob = count > 4 ? (int)strtol(arguments[4], NULL, 10) : -1;
    for (long run = 0; run < runs; run++) {
        seed = (uint64_t)(run + (first_seed ? strtol(first_seed, NULL, 10) : 0)) * 1000003;
        /* A single run is the program itself, whose end the launcher sees. */
        pid_t child = runs > 1 ? fork() : 0;
        if (!child) {
            dprintf(STDOUT_FILENO, "%d\n", getpid());
            run_to_the_end(shape, arguments[2]);
            return 0;
        }
        if (!shape->waits)
            wait(NULL);
    }
    while (wait(NULL) > 0)
        continue;
    return 0;
}
