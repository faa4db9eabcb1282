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
    if (hipMalloc(&memory, 64) || hipHostMalloc(&pinned, 32, 0) || hipStreamCreate(&stream) ||
        hipEventCreate(&event) || hipGraphCreate(&graph, 0) || hipModuleLoadData(&module, ""))
        puts("no device");
    else if (fixed)
        CHECK(!hipFree(memory) && !hipFree(pinned) && !hipStreamDestroy(stream) && !hipEventDestroy(event) &&
              !hipGraphDestroy(graph) && !hipModuleUnload(module));
}

static void free_after_reset(void)
{
    void *memory;
    CHECK(!hipMalloc(&memory, 64) && !hipSetDevice(fixed) && !hipDeviceReset());
    CHECK(!hipFree(memory) == fixed);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        {"each_kind", each_kind}, {"free_after_reset", free_after_reset}, {NULL, NULL}};
    choose_scenario(scenarios, count, arguments)->run();
    return 0;
}
