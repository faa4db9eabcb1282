/*
 * Creates and releases on two threads until it is killed, and keeps its own counts in a shared file.
 *
 * Usage: counted FILE. For each thread, the file has the creates and the releases that have returned.
 */
#include "check.h"
#include "widget.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/mman.h>

enum { THREADS = 2, HELD_MAX = 1 << 16 };

struct counts {
    uint64_t created, released;
};

/* Recursion gives new stacks all the time, so that a kill can also find the catalogue being written. */
static NOINLINE widget_t create_at_depth(unsigned depth)
{
    widget_t widget = depth ? create_at_depth(depth - 1) : widget_open("counted");
    __asm__ volatile("");
    return widget;
}

static void *work(void *argument)
{
    volatile struct counts *counts = argument;
    widget_t *held = calloc(HELD_MAX, sizeof(widget_t));
    for (unsigned seed = (unsigned)(uintptr_t)counts, count = 0;;) {
        if (count == HELD_MAX || (count && rand_r(&seed) % 5 < 2)) {
            widget_destroy(held[--count]);
            counts->released++;
        } else {
            held[count++] = create_at_depth((unsigned)(rand_r(&seed) % (counts->created / 500 % 100 + 1)));
            counts->created++;
        }
    }
}

int main(int count, char **arguments)
{
    CHECK(count == 2);
    struct counts *counts = mmap(NULL, THREADS * sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED,
                                 open(arguments[1], O_RDWR), 0);
    pthread_t other;
    CHECK(counts != MAP_FAILED);
    puts("starting");
    fflush(stdout);
    CHECK(pthread_create(&other, NULL, work, &counts[1]) == 0);
    work(&counts[0]);
}
