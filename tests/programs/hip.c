/* One handle of each of HIP's kinds, leaked or released; then a free after a reset. */
#define __HIP_PLATFORM_AMD__ /* NOLINT(bugprone-reserved-identifier) */
#include "scenario.h"

#include <hip/hip_runtime_api.h>

static void each_kind(void)
{
    void *memory;
    void *pinned;
    hipStream_t stream;
    hipEvent_t event;
    hipGraph_t graph;
    hipModule_t module;
    hipMemGenericAllocationHandle_t physical;
    if (hipMalloc(&memory, 64) || hipHostMalloc(&pinned, 32, 0) || hipStreamCreate(&stream) ||
        hipEventCreate(&event) || hipGraphCreate(&graph, 0) || hipModuleLoadData(&module, "") ||
        hipMemCreate(&physical, 64, NULL, 0))
        puts("no device");
    else if (fixed)
        CHECK(!hipHostFree(memory) && !hipMemRelease(physical) && !hipFree(pinned) &&
              !hipStreamDestroy(stream) && !hipEventDestroy(event) && !hipGraphDestroy(graph) &&
              !hipModuleUnload(module));
}

static void free_after_reset(void)
{
    void *memory;
    CHECK(!hipMalloc(&memory, 64) && !hipSetDevice(fixed) && !hipDeviceReset());
    CHECK(!hipFree(memory) == fixed);
}

/* A reset takes the pools' memory, and leaves events. */
static void async_after_reset(void)
{
    void *memory;
    hipEvent_t event;
    CHECK(!hipEventCreate(&event) && !hipMallocAsync(&memory, 64, NULL) && !(fixed && hipFree(memory)));
    CHECK(!hipDeviceReset() && !hipEventDestroy(event) && (fixed || hipFree(memory)));
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {{"each_kind", each_kind},
                                                {"free_after_reset", free_after_reset},
                                                {"async_after_reset", async_after_reset},
                                                {NULL, NULL}};
    choose_scenario(scenarios, count, arguments)->run();
    return 0;
}
