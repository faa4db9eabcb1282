/*
 * A sleeping lock whose uncontended path is one inlined instruction each way. pthread_mutex_t's is a call of
 * about fifty, which would be an eighth of an allocation.
 */
#pragma once

#include "base/compiler.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { LOCK_FREE, LOCK_HELD, LOCK_AWAITED };

struct lock {
    atomic_int state;
    pthread_mutex_t sleepers; /* with `freed`, a portable futex */
    pthread_cond_t freed;
};

bool caulki_lock_init(struct lock *lock);
void caulki_lock_destroy(struct lock *lock);
SLOW_PATH void caulki_lock_wait(struct lock *lock);
SLOW_PATH void caulki_lock_wake(struct lock *lock);

static inline void lock_take(struct lock *lock)
{
    int expected = LOCK_FREE;
    if (!atomic_compare_exchange_strong_explicit(&lock->state, &expected, LOCK_HELD, memory_order_acquire,
                                                 memory_order_relaxed))
        caulki_lock_wait(lock);
}

static inline void lock_drop(struct lock *lock)
{
    if (atomic_exchange_explicit(&lock->state, LOCK_FREE, memory_order_release) == LOCK_AWAITED)
        caulki_lock_wake(lock);
}
