/* The public calls that take a block back. */
#include "allocator/allocator.h"

static int free_id(struct caulk_allocator *allocator, void *id)
{
    if (!id)
        return 0;
    if (UNLIKELY(!allocator))
        return FAIL(CAULK_ERROR_INVALID, "the allocator is NULL");
    struct device *device;
    struct record *record = allocator_lock_block(allocator, id, &device);
    if (UNLIKELY(!record))
        return fail_for_id(id);
    int error = caulki_device_release(device, record);
    device_unlock(device);
    return error;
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
