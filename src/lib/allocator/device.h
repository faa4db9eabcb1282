/*
 * One device of an allocator. It decides where a block comes from, a pool or the back end, and sees that it
 * returns there. All but init and lock need the lock. Those that may wait let go of it meanwhile.
 */
#pragma once

#include "allocator/deferred.h"
#include "allocator/ledger.h"
#include "allocator/own_pool.h"
#include "base/error.h"

struct device {
    struct source source;
    const struct settings *settings; /* also what the checker knows the allocator by */
    struct pool *pool;               /* the caching one, once it has been used */
    bool caches;                     /* it is to use that */
    struct deferrals *deferrals;
    struct ledger ledger;
    struct own_pool own_pool;
};

int caulki_device_init(struct device *device, const struct settings *settings, int number);

/* `key` may be NULL. If another thread has meanwhile put a block under it, the record is NULL. */
int caulki_device_allocate(struct device *device, const struct caulk_request *request, const char *key,
                           struct record **record);

/* Drops one reference, and frees the block with the last. It may wait. */
int caulki_device_release(struct device *device, struct record *record);

/* Without `wait`, only what is known to be idle is returned. */
int caulki_device_trim(struct device *device, bool wait);

/* Frees a block that came straight from the back end, at once. */
int caulki_device_free_directly(struct device *device, const struct record *record);

/* Forgets the device's memory. The records stay, as dead. */
SLOW_PATH void caulki_device_bury(struct device *device);

/* Frees everything, and returns how many blocks had not been freed. */
size_t caulki_device_clear(struct device *device);

int caulki_device_set_pool(struct device *device, const struct caulk_pool *pool);

/* See struct quirks. */
static inline int device_name_stream(struct device *device, void **stream, bool *is_captured)
{
    const struct settings *settings = device->settings;
    *is_captured = false;
    return settings->quirks.name_stream
               ? settings->quirks.name_stream(settings->backend.context, device->source.device, stream,
                                              is_captured)
               : 0;
}

/* It also catches up with a reset, if there has been one, and with what was deferred. */
static inline void device_lock(struct device *device)
{
    lock_take(&device->source.lock);
    if (UNLIKELY(source_was_reset(&device->source)))
        caulki_device_bury(device);
    if (UNLIKELY(device->deferrals))
        caulki_deferred_collect(&device->source, &device->deferrals, false);
}

static inline void device_unlock(struct device *device)
{
    if (UNLIKELY(device->source.chores))
        caulki_unlock_and_do_chores(&device->source);
    else
        lock_drop(&device->source.lock);
}
