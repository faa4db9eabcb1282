/*
 * Leaks widgets under random chains of awkward frames, and prints for each the frames that glibc's own
 * unwinder sees above the leaking function.
 */
#include "frames.h"

#include <alloca.h>
#include <pthread.h>
#include <signal.h>

static unsigned path;

static void descend(void);

static void keep(void *memory)
{
    __asm__ volatile("" : : "r"(memory) : "memory");
}

static NOINLINE void large(void)
{
    char room[70000];
    keep(room);
    descend();
    keep(room);
}

static NOINLINE void variable(void)
{
    char *room = alloca(16 + 16 * (path % 5));
    keep(room);
    descend();
    keep(room);
}

static NOINLINE void realigned(void)
{
    _Alignas(128) char aligned[128];
    char *room = alloca(16 + 16 * (path % 3));
    keep(aligned);
    keep(room);
    descend();
    keep(room);
}

static int compare(const void *a, const void *b)
{
    descend();
    return a < b;
}

static NOINLINE void through_libc(void)
{
    int two[2] = {0};
    qsort(two, 2, sizeof *two, compare);
}

static void on_signal(int number)
{
    descend();
    keep(&number);
}

static NOINLINE void through_signal(void)
{
    raise(SIGUSR1);
    keep(&path);
}

static NOINLINE void descend(void)
{
    static void (*const frames[])(void) = {large, variable, realigned, through_libc, through_signal};
    unsigned choice = path % 5;
    path /= 5;
    if (path)
        frames[choice]();
    else
        leak_and_print_frames(stdout);
    keep(&choice);
}

static void *wander(void *unused)
{
    static char other_stack[1 << 20];
    sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, NULL);
    for (unsigned i = 0, seed = 1; i < 1500; i++) {
        path = (unsigned)rand_r(&seed) % (i % 2 ? 125 : 15625);
        descend();
    }
    return unused;
}

int main(void)
{
    pthread_t thread;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_NODEFER | SA_ONSTACK},
              NULL);
    wander(NULL);
    CHECK(pthread_create(&thread, NULL, wander, NULL) == 0);
    pthread_join(thread, NULL);
    return 0;
}
