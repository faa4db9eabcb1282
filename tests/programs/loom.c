#include "loom.h"

#include <stdint.h>

loom_buffer loom_allocate(size_t bytes)
{
    static uintptr_t next = 1 << 20;
    (void)bytes;
    return (loom_buffer)__atomic_add_fetch(&next, 64, __ATOMIC_RELAXED);
}

loom_buffer loom_mark(loom_buffer *declinable)
{
    static uintptr_t next = 1UL << 40;
    return declinable ? *declinable = (loom_buffer)__atomic_add_fetch(&next, 64, __ATOMIC_RELAXED) : NULL;
}

#define DOES_NOTHING(name, type)                                                                             \
    void name(type unused)                                                                                   \
    {                                                                                                        \
        (void)unused;                                                                                        \
    }

DOES_NOTHING(loom_free, loom_buffer)
DOES_NOTHING(loom_upload, loom_buffer)
DOES_NOTHING(loom_download, loom_buffer)
DOES_NOTHING(loom_launch, loom_buffer)
DOES_NOTHING(loom_launch_with, void **)

void loom_submit(void)
{
}

void loom_wait(void)
{
}

void loom_present(void)
{
}

void loom_step(void)
{
}
