/* The two ends of a device's memory: cleared by the program, or lost under it. */
#include "allocator/device.h"
#include "checker.h"

/* Gives back all memory, and leaves the records dead. */
static void close_device(struct device *device)
{
    const struct settings *settings = device->settings;
    TELL_CHECKER(enter_pool());
    for (size_t place = 0; place < device->ledger.places; place++) {
        struct record *record = ledger_at(&device->ledger, place);
        if (!record->id)
            continue;
        if (record->origin == FROM_BACKEND)
            device_free_directly(device, record);
        caulki_ledger_mark_dead(&device->ledger, record);
    }
    if (device->has_pool)
        settings->pool.destroy(device->pool);
    if (device->source.reserved && !device->source.lost)
        caulki_log(settings, CAULK_LOG_WARNING, "device %d: %zu bytes could not be returned to the back end",
                   device->number, device->source.reserved);
    if (settings->backend.close_device)
        settings->backend.close_device(settings->backend.context, device->number, device->source.lost);
    TELL_CHECKER(leave_pool());
    device->has_pool = device->source.lost = false;
    device->source.reserved = 0;
}

void caulki_device_bury(struct device *device)
{
    device->source.lost = true;
    close_device(device);
}

size_t caulki_device_clear(struct device *device)
{
    close_device(device);
    size_t leaked = 0;
    for (size_t place = 0; place < device->ledger.places; place++) {
        struct record *record = ledger_at(&device->ledger, place);
        if (!record->id)
            continue;
        caulki_log(device->settings, CAULK_LOG_WARNING,
                   "device %d: %zu bytes of %s memory were never freed: %s%s%s", device->number,
                   record->requested, caulki_memory_name(record->kind), purpose_name(record->purpose),
                   record->key ? ", under the key " : "", record->key ? record->key : "");
        TELL_CHECKER(reclaimed(device->settings, record->id));
        caulki_ledger_remove(&device->ledger, record);
        leaked++;
    }
    caulki_ledger_shrink(&device->ledger);
    return leaked;
}
