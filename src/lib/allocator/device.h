/*
 * One device of an allocator. It decides where a block comes from, the pool or the back end, and sees that it
 * returns there. All but init and lock need the lock.
 */
#pragma once

#include "allocator/ledger.h"
#include "allocator/source.h"

#include <pthread.h>

struct device {
    pthread_mutex_t lock;
    const struct settings *settings; /* also what the checker knows the allocator by */
    int number;
    bool has_pool, warned_of_no_pool;
    void *pool;
    struct ledger ledger;
    struct source source;
};

int caulki_device_init(struct device *device, const struct settings *settings, int number);

/* Takes the lock, and catches up with a reset if there has been one. */
void caulki_device_lock(struct device *device);

/* `key` may be NULL. Out of memory, it trims and tries again. */
int caulki_device_allocate(struct device *device, const struct caulk_request *request, const char *key,
                           struct record **record);

/* Drops one reference, and frees the block with the last. */
int caulki_device_release(struct device *device, struct record *record);

int caulki_device_trim(struct device *device);

/* Forgets the device's memory. The records stay, as dead. */
void caulki_device_bury(struct device *device);

/* Frees everything, and returns how many blocks had not been freed. */
size_t caulki_device_clear(struct device *device);
