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

/* How every public call returns. */
static inline int logged(const struct caulk_allocator *allocator, int error)
{
    if (UNLIKELY(error) && allocator)
        caulki_log(&allocator->settings, CAULK_LOG_ERROR, "%s", caulk_error_message());
    return error;
}
