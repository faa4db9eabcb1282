/*
 * A preload for any program. At some of its allocations it leaks a widget, and appends to the file
 * SAMPLES the frames that glibc's own unwinder sees.
 */
#include "frames.h"

#include <errno.h>
#include <stdbool.h>

enum { SAMPLES_MAX = 3000 };

void *libc_malloc(size_t size) __asm__("__libc_malloc");
void *libc_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");

static const char *path;
static unsigned period;

__attribute__((constructor)) static void start(void)
{
    void *unused;
    backtrace(&unused, 1); /* The first call loads a library. */
    const char *every = getenv("PERIOD");
    CHECK(every);
    period = (unsigned)strtoul(every, NULL, 10);
    path = getenv("SAMPLES");
}

/* The file is opened each time, since programs close descriptors that are not theirs. */
static inline __attribute__((always_inline)) void sample(void)
{
    static __thread __attribute__((tls_model("initial-exec"))) bool busy;
    static unsigned calls;
    unsigned call = path && !busy ? __atomic_add_fetch(&calls, 1, __ATOMIC_RELAXED) : 0;
    if (!call || call % period || call / period > SAMPLES_MAX)
        return;
    busy = true;
    FILE *samples = fopen(path, "ae");
    leak_and_print_frames(samples);
    fclose(samples);
    busy = false;
}

void *malloc(size_t size)
{
    sample();
    return libc_malloc(size);
}

int posix_memalign(void **memory, size_t alignment, size_t size)
{
    sample();
    *memory = libc_memalign(alignment, size);
    return *memory ? 0 : ENOMEM;
}
