#include "base/lock.h"

bool caulki_lock_init(struct lock *lock)
{
    atomic_init(&lock->state, LOCK_FREE);
    if (pthread_mutex_init(&lock->sleepers, NULL))
        return false;
    if (pthread_cond_init(&lock->freed, NULL) == 0)
        return true;
    pthread_mutex_destroy(&lock->sleepers);
    return false;
}

void caulki_lock_destroy(struct lock *lock)
{
    pthread_cond_destroy(&lock->freed);
    pthread_mutex_destroy(&lock->sleepers);
}

/* It takes the lock as awaited, since it cannot know whether others still sleep. */
void caulki_lock_wait(struct lock *lock)
{
    int cancellation;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    pthread_mutex_lock(&lock->sleepers);
    while (atomic_exchange_explicit(&lock->state, LOCK_AWAITED, memory_order_acquire) != LOCK_FREE)
        pthread_cond_wait(&lock->freed, &lock->sleepers);
    pthread_mutex_unlock(&lock->sleepers);
    pthread_setcancelstate(cancellation, &cancellation);
}

/* Whoever marked the lock holds the mutex until it sleeps, so the signal cannot come too early. */
void caulki_lock_wake(struct lock *lock)
{
    pthread_mutex_lock(&lock->sleepers);
    pthread_cond_signal(&lock->freed);
    pthread_mutex_unlock(&lock->sleepers);
}
