/* The public calls on an allocator as a whole, and on whole devices. */
#include "allocator/allocator.h"

#include "base/sized.h"
#include "checker.h"

#include <stdlib.h>

static void free_allocator(struct caulk_allocator *allocator, size_t devices)
{
    for (size_t i = 0; i < devices; i++)
        caulki_lock_destroy(&allocator->devices[i].source.lock);
    free(allocator);
}

int caulki_allocator_create(const struct caulk_backend *backend, const struct quirks *quirks,
                            const struct caulk_allocator_options *options, struct caulk_allocator **allocator)
{
    if (!allocator)
        return FAIL(CAULK_ERROR_INVALID, "the place for the allocator is NULL");
    struct settings settings;
    int error = caulki_settings_read(&settings, backend, quirks, options);
    if (error)
        return error;
    struct caulk_allocator *made =
        malloc(sizeof *made + settings.backend.device_count * sizeof(struct device));
    if (!made)
        return FAIL_HOST_MEMORY("an allocator");
    made->settings = settings;
    for (size_t i = 0; i < settings.backend.device_count; i++) {
        error = caulki_device_init(&made->devices[i], &made->settings, (int)i);
        if (error) {
            free_allocator(made, i);
            return error;
        }
    }
    caulki_find_checker();
    *allocator = made;
    return 0;
}

int caulk_allocator_create(const struct caulk_backend *backend, const struct caulk_allocator_options *options,
                           struct caulk_allocator **allocator)
{
    return caulki_allocator_create(backend, &(struct quirks){0}, options, allocator);
}

size_t caulk_allocator_destroy(struct caulk_allocator *allocator)
{
    if (!allocator)
        return 0;
    const struct caulk_backend *backend = &allocator->settings.backend;
    size_t leaked = 0;
    for (size_t i = 0; i < backend->device_count; i++) {
        struct device *device = &allocator->devices[i];
        device_lock(device);
        leaked += caulki_device_clear(device);
        device_unlock(device);
    }
    if (backend->close)
        backend->close(backend->context);
    free_allocator(allocator, backend->device_count);
    return leaked;
}

static int on_devices(struct caulk_allocator *allocator, int number, int (*action)(struct device *))
{
    bool all = number == CAULK_ALL_DEVICES;
    int error = check_device(allocator, all ? 0 : number);
    if (error)
        return logged(allocator, error);
    size_t end = all ? allocator->settings.backend.device_count : (size_t)number + 1;
    for (size_t i = all ? 0 : (size_t)number; i < end; i++) {
        struct device *device = &allocator->devices[i];
        device_lock(device);
        int result = action(device);
        device_unlock(device);
        if (result)
            error = logged(allocator, result);
    }
    return error;
}

static int trim(struct device *device)
{
    return caulki_device_trim(device, true);
}

static int clear(struct device *device)
{
    caulki_device_clear(device);
    return 0;
}

static int bury(struct device *device)
{
    caulki_device_bury(device);
    return 0;
}

int caulk_trim(struct caulk_allocator *allocator, int device)
{
    return on_devices(allocator, device, trim);
}

int caulk_clear(struct caulk_allocator *allocator, int device)
{
    return on_devices(allocator, device, clear);
}

int caulk_device_lost(struct caulk_allocator *allocator, int device)
{
    return on_devices(allocator, device, bury);
}

int caulk_set_pool(struct caulk_allocator *allocator, int device, const struct caulk_pool *pool)
{
    struct caulk_pool copy;
    int error = check_device(allocator, device);
    if (error || (error = caulki_settings_read_pool(&copy, pool)))
        return logged(allocator, error);
    device_lock(&allocator->devices[device]);
    error = caulki_device_set_pool(&allocator->devices[device], &copy);
    device_unlock(&allocator->devices[device]);
    return logged(allocator, error);
}

int caulk_get_stats(struct caulk_allocator *allocator, int device, struct caulk_stats *stats)
{
    int error = check_device(allocator, device);
    if (error)
        return logged(allocator, error);
    struct device *chosen = &allocator->devices[device];
    const struct ledger *ledger = &chosen->ledger;
    const struct source *source = &chosen->source;
    device_lock(chosen);
    struct caulk_stats now = {.requested = ledger->requested,
                              .peak_requested = ledger->peak_requested,
                              .handed_out = ledger->handed_out,
                              .peak_handed_out = ledger->peak_handed_out,
                              .reserved = source->reserved,
                              .peak_reserved = source->peak_reserved,
                              .blocks = ledger->blocks,
                              .backend_allocations = source->allocations,
                              .backend_frees = source->frees};
    device_unlock(chosen);
    return logged(allocator, caulki_write_sized(stats, &now, sizeof now, "caulk_stats"));
}
