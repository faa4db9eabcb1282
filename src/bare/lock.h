/* A lock for critical sections of nanoseconds. Zero is unlocked. */
#pragma once

#include "bare/compiler.h"
#include "bare/sys.h"

typedef uint32_t lock_t;

static COLD __attribute__((unused)) void lock_contended(lock_t *lock)
{
    for (unsigned tries = 0; load_relaxed(lock) || __atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE); tries++) {
        if (tries < 200)
            cpu_relax();
        else if (tries < 210)
            sys_yield();
        else /* Yielding never lets a holder of lower priority run. */
            sys_sleep(20000);
    }
}

static inline void lock_take(lock_t *lock)
{
    if (unlikely(__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE)))
        lock_contended(lock);
}

static inline void lock_drop(lock_t *lock)
{
    store_release(lock, 0);
}
