/* How a device gives up memory: trimmed, cleared by the program, or lost under it. */
#include "allocator/device.h"
#include "allocator/fences.h"
#include "checker.h"
#include "pool/caching.h"

/* It may destroy handles, and so unlocks even without `wait`. Their destroy functions may free blocks. */
int caulki_device_trim(struct device *device, bool wait)
{
    struct source *source = &device->source;
    TELL_CHECKER(enter_pool());
    int error = wait ? caulki_fences_wait_for_all(source) : 0;
    caulki_deferred_collect(source, &device->deferrals, false);
    TELL_CHECKER(leave_pool());
    device_unlock(device);
    device_lock(device);

    TELL_CHECKER(enter_pool());
    if (!error && device->pool)
        error = caulki_pool_set_free_pages_aside(device->pool);
    if (!error && wait)
        error = caulki_fences_wait_for_all(source);
    if (!error && device->pool)
        error = caulki_pool_trim(device->pool);
    if (!error && wait)
        error = caulki_own_pool_trim(&device->own_pool, source);
    TELL_CHECKER(leave_pool());
    return error;
}

static void destroy_pools(struct device *device)
{
    device->source.is_closing = true;
    caulki_own_pool_destroy(&device->own_pool);
    if (device->pool)
        caulki_pool_destroy(device->pool);
    device->pool = NULL;
    device->source.is_closing = false;
}

/* Gives back all memory, and leaves the records dead. No other thread may be in the back end. */
static void close_device(struct device *device)
{
    const struct settings *settings = device->settings;
    struct source *source = &device->source;
    TELL_CHECKER(enter_pool());
    source->is_closing = true;
    caulki_deferred_collect(source, &device->deferrals, true);
    for (size_t place = 0; place < device->ledger.places; place++) {
        struct record *record = ledger_at(&device->ledger, place);
        if (!record->id)
            continue;
        if (record->origin == FROM_BACKEND || record->origin == IN_PLACE_OF_POOL)
            caulki_device_free_directly(device, record);
        caulki_ledger_mark_dead(&device->ledger, record);
    }
    destroy_pools(device);
    if (source->reserved && !source->lost)
        caulki_log_later(source, CAULK_LOG_WARNING, "%zu bytes could not be returned to the back end",
                         source->reserved);
    if (settings->backend.close_device)
        settings->backend.close_device(settings->backend.context, source->device, source->lost);
    caulki_fences_free_spares(source);
    TELL_CHECKER(leave_pool());
    source->lost = false;
    source->reserved = source->pinned = 0;
}

void caulki_device_bury(struct device *device)
{
    device->source.lost = true;
    while (device->source.outside && device->source.lost)
        caulki_source_pause(&device->source);
    /* Unless another thread has done it meanwhile. */
    if (device->source.lost)
        close_device(device);
}

/* Returns at a moment when there is no work to wait for, no handle to destroy, and nobody in the back end. */
static void await_quiet(struct device *device)
{
    struct source *source = &device->source;
    for (bool is_quiet = false; !is_quiet;) {
        uint64_t fences = source->fences_made;
        caulki_fences_wait_for_all(source);
        caulki_deferred_collect(source, &device->deferrals, false);
        is_quiet = fences == source->fences_made && !source->outside && !source->chores;
        if (!is_quiet)
            caulki_source_pause(source);
    }
}

size_t caulki_device_clear(struct device *device)
{
    await_quiet(device);
    close_device(device);
    size_t leaked = 0;
    for (size_t place = 0; place < device->ledger.places; place++) {
        struct record *record = ledger_at(&device->ledger, place);
        if (!record->id)
            continue;
        caulki_log_later(&device->source, CAULK_LOG_WARNING,
                         "%zu bytes of %s memory were never freed: %s%s%s", record->requested,
                         caulki_memory_name(record->kind), purpose_name(record->purpose),
                         record->key ? ", under the key " : "", record->key ? record->key : "");
        TELL_CHECKER(reclaimed(device->settings, record->id));
        caulki_ledger_remove(&device->ledger, record);
        leaked++;
    }
    caulki_ledger_shrink(&device->ledger);
    return leaked;
}

int caulki_device_set_pool(struct device *device, const struct caulk_pool *pool)
{
    await_quiet(device);
    size_t blocks = 0;
    for (size_t place = 0; place < device->ledger.places; place++) {
        const struct record *record = ledger_at(&device->ledger, place);
        blocks += record->id && (record->origin == FROM_POOL || record->origin == FROM_OWN_POOL);
    }
    if (blocks)
        return FAIL(CAULK_ERROR_BUSY, "the pool of device %d still has blocks: %zu", device->source.device,
                    blocks);
    if (device->pool && caulki_pool_trim(device->pool) == 0 && !list_is_empty(&device->pool->empty))
        return FAIL(CAULK_ERROR_BUSY, "a graph may still use the pool of device %d", device->source.device);
    destroy_pools(device);
    device->own_pool = (struct own_pool){.calls = *pool};
    device->caches = !pool->create;
    return 0;
}
