/* The CUDA back end on the stand-in. */
#include "common.h"

#include <cuda.h>

void standin_deinitialize(void);

static void kinds(void)
{
    CUcontext own;
    CUcontext current;
    CHECK(cuCtxCreate(&own, NULL, 0, 0) == CUDA_SUCCESS);
    for (int i = 0; i < 6; i++)
        OK(caulk_free_address(allocator, i % 2, take(100, i % 2, i / 2, NULL).address));
    check_out_of_memory("cuMemAlloc_v2 returned 2");
    OK(caulk_trim(allocator, CAULK_ALL_DEVICES));
    CHECK(cuCtxGetCurrent(&current) == CUDA_SUCCESS && current == own);
    cuCtxDestroy(own);
}

static void synchronize(void *stream)
{
    CHECK(cuStreamSynchronize(stream) == CUDA_SUCCESS);
}

static void fence(void)
{
    CUcontext primary;
    CUstream streams[2];
    cuDevicePrimaryCtxRetain(&primary, 1);
    cuCtxSetCurrent(primary);
    for (int i = 0; i < 2; i++)
        cuStreamCreate(&streams[i], 0);
    cuCtxSetCurrent(NULL);
    check_fence(1, streams[0], streams[1], synchronize);
    for (int i = 0; i < 2; i++)
        cuStreamDestroy(streams[i]);
}

static void reset(void)
{
    struct caulk_block dead = take(48, 0, CAULK_MEMORY_MANAGED, NULL);
    struct caulk_block kept = take(48, 1, CAULK_MEMORY_MANAGED, NULL);
    cuDevicePrimaryCtxReset(0);
    struct caulk_block fresh = take(48, 0, CAULK_MEMORY_MANAGED, NULL);
    CHECK(fresh.address == dead.address);
    OK(caulk_free(allocator, dead.id));
    CHECK(caulk_free(allocator, dead.id) == CAULK_ERROR_NOT_FOUND);
    OK(caulk_free(allocator, fresh.id));
    OK(caulk_free(allocator, kept.id));
}

static void unloading(void)
{
    struct caulk_block block = take(48, 0, CAULK_MEMORY_PINNED, NULL);
    standin_deinitialize();
    OK(caulk_free(allocator, block.id));
    CHECK(caulk_free(allocator, block.id) == CAULK_ERROR_NOT_FOUND);
    CHECK(caulk_allocate(allocator, CAULK_REQUEST(.size = 1), &block) == CAULK_ERROR_DEVICE_LOST);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        {"kinds", kinds}, {"fence", fence}, {"reset", reset}, {"unloading", unloading}, {0}};
    OK(caulk_allocator_create_cuda(NULL, &allocator));
    choose_scenario(scenarios, count, arguments)->run();
    finish();
    return 0;
}
