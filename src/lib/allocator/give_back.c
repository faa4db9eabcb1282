/* The public calls that take a block back. */
#include "allocator/allocator.h"

static int free_id(struct caulk_allocator *allocator, void *id)
{
    if (!id)
        return 0;
    if (UNLIKELY(!allocator))
        return FAIL(CAULK_ERROR_INVALID, "the allocator is NULL");
    size_t number = (size_t)device_of_id((uintptr_t)id);
    if (number < allocator->settings.backend.device_count) {
        struct device *device = &allocator->devices[number];
        device_lock(device);
        struct record *record = ledger_find_id(&device->ledger, (uintptr_t)id);
        int error = record ? caulki_device_release(device, record) : 0;
        device_unlock(device);
        if (record)
            return error;
    }
    return FAIL(CAULK_ERROR_NOT_FOUND,
                "the block with the id %p was already freed, or is not this allocator's", id);
}

FAST_PATH int caulk_free(struct caulk_allocator *allocator, void *id)
{
    return logged(allocator, free_id(allocator, id));
}

void caulk_destroy_block(void *id, void *allocator)
{
    struct caulk_allocator *owner = allocator;
    if (free_id(owner, id) && owner)
        caulki_log(&owner->settings, CAULK_LOG_WARNING, "a block could not be freed: %s",
                   caulk_error_message());
}

int caulk_free_address(struct caulk_allocator *allocator, int device, const void *address)
{
    int error = check_device(allocator, device);
    if (error || !address)
        return logged(allocator, error);
    struct device *chosen = &allocator->devices[device];
    device_lock(chosen);
    struct record *record = caulki_ledger_find_address(&chosen->ledger, address);
    if (!record)
        error =
            FAIL(CAULK_ERROR_NOT_FOUND,
                 "no block of device %d starts at %p: it was already freed, or is foreign", device, address);
    else if (record->key)
        error = FAIL(CAULK_ERROR_NAMED, "the block at %p has the key '%s'; release it by that", address,
                     record->key);
    else
        error = caulki_device_release(chosen, record);
    device_unlock(chosen);
    return logged(allocator, error);
}

int caulk_release(struct caulk_allocator *allocator, int device, const char *key)
{
    int error = key ? check_device(allocator, device) : FAIL(CAULK_ERROR_INVALID, "the key is NULL");
    if (error)
        return logged(allocator, error);
    struct device *chosen = &allocator->devices[device];
    device_lock(chosen);
    struct record *record = caulki_ledger_find_key(&chosen->ledger, key, true);
    error = record ? caulki_device_release(chosen, record)
                   : FAIL(CAULK_ERROR_NOT_FOUND, "device %d has no block under the key '%s'", device, key);
    device_unlock(chosen);
    return logged(allocator, error);
}
