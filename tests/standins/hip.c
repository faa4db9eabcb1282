/* Stands in for HIP's runtime, which creates nothing without a device. */
#define __HIP_PLATFORM_AMD__ /* NOLINT(bugprone-reserved-identifier) */
#include "heap.h"

#include <hip/hip_runtime_api.h>

enum { MEMORY = 1, STREAM, EVENT, GRAPH, MODULE, PHYSICAL };

static int current;

static hipError_t make(void *handle, int kind)
{
    *(void **)handle = heap_take(kind, current);
    return hipSuccess;
}
static hipError_t end(void *handle, int kind)
{
    return !handle || heap_give(handle, kind) ? hipSuccess : hipErrorInvalidValue;
}

hipError_t hipSetDevice(int device)
{
    current = device;
    return hipSuccess;
}
hipError_t hipDeviceReset(void)
{
    heap_end_home(current);
    return hipSuccess;
}
hipError_t hipMalloc(void **memory, size_t size)
{
    (void)size;
    return make(memory, MEMORY);
}
hipError_t hipHostMalloc(void **memory, size_t size, unsigned flags)
{
    (void)size, (void)flags;
    return make(memory, MEMORY);
}
hipError_t hipFree(void *memory)
{
    return end(memory, MEMORY);
}
hipError_t hipHostFree(void *memory)
{
    return end(memory, MEMORY);
}
hipError_t hipMallocAsync(void **memory, size_t size, hipStream_t stream)
{
    (void)size, (void)stream;
    return make(memory, MEMORY);
}
hipError_t hipMemCreate(hipMemGenericAllocationHandle_t *memory, size_t size,
                        const hipMemAllocationProp *kind, unsigned long long flags)
{
    (void)size, (void)kind, (void)flags;
    return make(memory, PHYSICAL);
}
hipError_t hipMemRelease(hipMemGenericAllocationHandle_t memory)
{
    return end(memory, PHYSICAL);
}
hipError_t hipStreamCreate(hipStream_t *stream)
{
    return make(stream, STREAM);
}
hipError_t hipStreamDestroy(hipStream_t stream)
{
    return end(stream, STREAM);
}
hipError_t hipEventCreate(hipEvent_t *event)
{
    *event = heap_take(EVENT, NO_HOME);
    return hipSuccess;
}
hipError_t hipEventDestroy(hipEvent_t event)
{
    return end(event, EVENT);
}
hipError_t hipGraphCreate(hipGraph_t *graph, unsigned flags)
{
    (void)flags;
    return make(graph, GRAPH);
}
hipError_t hipGraphDestroy(hipGraph_t graph)
{
    return end(graph, GRAPH);
}
hipError_t hipModuleLoadData(hipModule_t *module, const void *image)
{
    (void)image;
    return make(module, MODULE);
}
hipError_t hipModuleUnload(hipModule_t module)
{
    return end(module, MODULE);
}
