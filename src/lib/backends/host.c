/* The process's heap as a device. */
#include "base/error.h"

#include <caulk/backends.h>
#include <stdlib.h>

enum { ALIGNMENT = 256 };

static int allocate(void *context, int device, enum caulk_memory memory, struct caulk_block *block)
{
    (void)context, (void)device, (void)memory;
    if (posix_memalign(&block->address, ALIGNMENT, block->size))
        return FAIL(CAULK_ERROR_OUT_OF_MEMORY, "posix_memalign failed");
    return 0;
}

static int give_back(void *context, int device, enum caulk_memory memory, const struct caulk_block *block)
{
    (void)context, (void)device, (void)memory;
    free(block->address);
    return 0;
}

int caulk_allocator_create_host(const struct caulk_allocator_options *options,
                                struct caulk_allocator **allocator)
{
    return caulk_allocator_create(&CAULK_SIZED(caulk_backend, .device_count = 1, .alignment = ALIGNMENT,
                                               .allocate = allocate, .free = give_back),
                                  options, allocator);
}
