/* Stands in for Level Zero's loader and a driver, which needs a device. */
#include "heap.h"

#include <level_zero/ze_api.h>

ze_result_t zeMemAllocDevice(ze_context_handle_t context, const ze_device_mem_alloc_desc_t *kind, size_t size,
                             size_t alignment, ze_device_handle_t device, void **memory)
{
    (void)context, (void)kind, (void)size, (void)alignment, (void)device;
    return (*memory = heap_take(1, NO_HOME)) ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
}

ze_result_t zeMemFree(ze_context_handle_t context, void *memory)
{
    (void)context;
    return heap_give(memory, 1) ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}
