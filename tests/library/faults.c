#include "faults.h"

#include <stddef.h>

static _Thread_local long countdown;

void fail_call(long number)
{
    countdown = number;
}

bool fault_strikes(void)
{
    return countdown && --countdown == 0;
}

bool fault_is_pending(void)
{
    return countdown > 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): these are the linker's names */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t size);

void *__wrap_malloc(size_t size)
{
    return fault_strikes() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return fault_strikes() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *old, size_t size)
{
    return fault_strikes() ? NULL : __real_realloc(old, size);
}
/* NOLINTEND(bugprone-reserved-identifier) */
