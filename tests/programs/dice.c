/*
 * Random calls of the API in dice.api, right and wrong alike. With -DLIBRARY, it is that API.
 *
 * Usage: dice SEED CALLS [MORE_THREADS]
 */
#include "dice.h"

#include <pthread.h>
#include <stdlib.h>

#ifdef LIBRARY

static uint64_t give(const struct answer *answer, uint64_t *made, int returns_handle)
{
    if (answer->meanwhile)
        answer->meanwhile();
    *made = answer->handle;
    if (returns_handle)
        return answer->status ? 0 : answer->handle;
    return (uint64_t)answer->status;
}

#define DEFINE(name, weight)                                                                                 \
    uint64_t name(const struct answer *answer, uint64_t first, uint64_t second, uint64_t *made, void *null)  \
    {                                                                                                        \
        (void)first, (void)second, (void)null;                                                               \
        return give(answer, made, (name) == chip_open);                                                      \
    }
FUNCTIONS(DEFINE)

#else

#define LIST(name, weight) {name, weight},
static const struct choice {
    function *call;
    unsigned weight;
} choices[] = {FUNCTIONS(LIST)};

static _Thread_local unsigned seed;
static unsigned values, total_weight;
static long calls;

static unsigned below(unsigned limit)
{
    return (unsigned)rand_r(&seed) % limit;
}

static uint64_t any_handle(void)
{
    return 0x10000 * (uint64_t)below(values);
}

static void play(void);

/* The depth makes several stacks of one call. */
static __attribute__((noinline)) void play_at(unsigned depth)
{
    if (depth) {
        play_at(depth - 1);
        __asm__ volatile("");
        return;
    }
    const struct choice *choice = choices;
    for (unsigned left = below(total_weight); left >= choice->weight; choice++)
        left -= choice->weight;
    struct answer answer = {.status = below(20) ? 0 : -1};
    answer.handle = any_handle();
    answer.meanwhile = below(30) ? NULL : play;
    uint64_t first = choice->call == table_select ? below(3) : any_handle();
    uint64_t second = any_handle();
    uint64_t made = any_handle();
    choice->call(&answer, first, second, &made, NULL);
}

static void play(void)
{
    play_at(below(3));
}

static void *play_all(void *own_seed)
{
    seed = (unsigned)(uintptr_t)own_seed;
    for (long left = calls; left > 0; left--)
        play();
    return NULL;
}

int main(int count, char **arguments)
{
    if (count < 3)
        return 2;
    pthread_t threads[8];
    unsigned more = count > 3 ? (unsigned)strtoul(arguments[3], NULL, 10) % 8 : 0;
    calls = strtol(arguments[2], NULL, 10);
    seed = (unsigned)strtoul(arguments[1], NULL, 10);
    values = 4U << seed % 8;
    for (size_t i = 0; i < sizeof choices / sizeof *choices; i++)
        total_weight += choices[i].weight;
    for (uintptr_t i = 0; i < more; i++)
        pthread_create(&threads[i], NULL, play_all, (void *)(seed + 1000 * (i + 1)));
    play_all((void *)(uintptr_t)seed);
    for (unsigned i = 0; i < more; i++)
        pthread_join(threads[i], NULL);
    return 0;
}

#endif
