/*
 * One device of an allocator. It decides where a block comes from, the pool or the back end, and sees that it
 * returns there. All but init and lock need the lock.
 */
#pragma once

#include "allocator/ledger.h"
#include "allocator/source.h"
#include "base/error.h"
#include "base/lock.h"

struct device {
    struct lock lock;
    const struct settings *settings; /* also what the checker knows the allocator by */
    int number;
    bool has_pool, warned_of_no_pool;
    void *pool;
    struct ledger ledger;
    struct source source;
};

int caulki_device_init(struct device *device, const struct settings *settings, int number);

/* `key` may be NULL. Out of memory, it trims and tries again. */
int caulki_device_allocate(struct device *device, const struct caulk_request *request, const char *key,
                           struct record **record);

/* Drops one reference, and frees the block with the last. */
int caulki_device_release(struct device *device, struct record *record);

int caulki_device_trim(struct device *device);

/* Forgets the device's memory. The records stay, as dead. */
SLOW_PATH void caulki_device_bury(struct device *device);

/* Frees everything, and returns how many blocks had not been freed. */
size_t caulki_device_clear(struct device *device);

/* It also catches up with a reset, if there has been one. */
static inline void device_lock(struct device *device)
{
    const struct caulk_backend *backend = &device->settings->backend;
    lock_take(&device->lock);
    if (UNLIKELY(device->source.lost ||
                 (backend->was_reset && backend->was_reset(backend->context, device->number))))
        caulki_device_bury(device);
}

static inline void device_unlock(struct device *device)
{
    lock_drop(&device->lock);
}

static inline int device_free_directly(struct device *device, const struct record *record)
{
    return device->source.calls.free(&device->source, device->number, record->kind, &record->memory);
}
