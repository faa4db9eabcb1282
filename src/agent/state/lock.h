/* A lock for critical sections of nanoseconds. Zero is unlocked. */
#pragma once

#include "bare/compiler.h"
#include "bare/sys.h"

typedef uint32_t lock_t;

/* If the holder will never come back, this leaves through the thread's guard. See guard.h. */
void lock_wait(lock_t *lock);

static inline bool lock_try(lock_t *lock)
{
    return likely(!__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE));
}

static inline void lock_take(lock_t *lock)
{
    if (!lock_try(lock))
        lock_wait(lock);
}

static inline void lock_drop(lock_t *lock)
{
    store_release(lock, 0);
}
