/*
 * Prints what a key costs with a thousand and with a million live: an acquire, a look-up and a release.
 * With the argument `few` or `many` it only runs a million keys through `cycle`, for callgrind to count.
 */
#include "measure.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST = 1000000, FEW = 1000, ROUNDS = 5, KEY_SIZE = 24 };

/* In the order of use, so that reading them is not what misses the cache. */
static char made[MOST][KEY_SIZE];
static char used[MOST][KEY_SIZE];

static void check(int error)
{
    if (error) {
        fprintf(stderr, "%s\n", caulk_error_message());
        exit(1);
    }
}

static void write_keys(size_t count, bool scattered)
{
    for (size_t i = 0; i < count; i++) {
        snprintf(made[i], KEY_SIZE, "model/tensor/%07u", (unsigned)i);
        snprintf(used[i], KEY_SIZE, "model/tensor/%07u", (unsigned)(scattered ? i * 618031 % count : i));
    }
}

static __attribute__((noinline)) void cycle(struct caulk_allocator *allocator, size_t count)
{
    const struct caulk_request *request = CAULK_REQUEST(.size = 256, .purpose = "tensor");
    struct caulk_block block;
    for (size_t i = 0; i < count; i++)
        check(caulk_acquire(allocator, made[i], request, &block));
    for (size_t i = 0; i < count; i++)
        check(caulk_lookup(allocator, 0, used[i], &block));
    for (size_t i = 0; i < count; i++)
        check(caulk_release(allocator, 0, used[i]));
}

/* The fastest round, after one that lets the tables grow. */
static double ns_per_key(size_t count, bool scattered)
{
    write_keys(count, scattered);
    struct caulk_allocator *allocator;
    check(create_counting_allocator(0, &allocator));
    cycle(allocator, count);
    double best = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double start = now_ns();
        for (size_t done = 0; done < MOST; done += count)
            cycle(allocator, count);
        double time = (now_ns() - start) / MOST;
        best = round && best < time ? best : time;
    }
    caulk_allocator_destroy(allocator);
    return best;
}

static void run_untimed(size_t count)
{
    write_keys(count, true);
    struct caulk_allocator *allocator;
    check(create_counting_allocator(0, &allocator));
    for (size_t done = 0; done < MOST; done += count)
        cycle(allocator, count);
    caulk_allocator_destroy(allocator);
}

int main(int count, char **arguments)
{
    if (count > 1) {
        run_untimed(strcmp(arguments[1], "few") == 0 ? FEW : MOST);
        return 0;
    }
    if (!make_locks_real())
        return 1;
    printf("%-24s %12s %15s %7s\n", "Cost of a key", "1,000 keys", "1,000,000 keys", "ratio");
    for (int scattered = 0; scattered < 2; scattered++) {
        double few = ns_per_key(FEW, scattered);
        double many = ns_per_key(MOST, scattered);
        printf("%-24s %12.0f %15.0f %7.2f\n", scattered ? "ns, in scattered order" : "ns, in the order made",
               few, many, many / few);
    }
    return 0;
}
