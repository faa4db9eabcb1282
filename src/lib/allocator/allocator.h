/* An allocator is its settings and its devices. The devices share nothing that changes. */
#pragma once

#include "allocator/device.h"
#include "base/error.h"

struct caulk_allocator {
    struct settings settings;
    struct device devices[];
};

static inline int check_device(const struct caulk_allocator *allocator, int number)
{
    if (UNLIKELY(!allocator))
        return FAIL(CAULK_ERROR_INVALID, "the allocator is NULL");
    size_t count = allocator->settings.backend.device_count;
    if (UNLIKELY((size_t)number >= count))
        return FAIL(CAULK_ERROR_NO_DEVICE, "there is no device %d; the back end has %zu", number, count);
    return 0;
}

/* If there is such a block, its device is locked. */
static inline struct record *allocator_lock_block(struct caulk_allocator *allocator, void *id,
                                                  struct device **device)
{
    size_t number = (size_t)device_of_id((uintptr_t)id);
    if (UNLIKELY(number >= allocator->settings.backend.device_count || !id))
        return NULL;
    *device = &allocator->devices[number];
    device_lock(*device);
    struct record *record = ledger_find_id(&(*device)->ledger, (uintptr_t)id);
    if (UNLIKELY(!record))
        device_unlock(*device);
    return record;
}

static inline int fail_for_id(void *id)
{
    return FAIL(CAULK_ERROR_NOT_FOUND,
                "the block with the id %p was already freed, or is not this allocator's", id);
}

/* Of the block that starts there, on any device, or NULL. */
void *caulki_id_at(struct caulk_allocator *allocator, const void *address);

/* How every public call returns. */
static inline int logged(const struct caulk_allocator *allocator, int error)
{
    if (UNLIKELY(error) && allocator)
        caulki_log(&allocator->settings, CAULK_LOG_ERROR, "%s", caulk_error_message());
    return error;
}
