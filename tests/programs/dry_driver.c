/* What CUDA's driver documents of contexts and virtual memory. It holds on a real device too. */
#include "scenario.h"

#include <cuda.h>

#define OK(call) CHECK((call) == CUDA_SUCCESS)

enum { PAGE = 64 << 20, ROUNDS = 30 };

static size_t pages_used(void)
{
    static size_t at_first;
    size_t free_bytes;
    size_t total;
    OK(cuMemGetInfo(&free_bytes, &total));
    at_first = at_first ? at_first : free_bytes;
    return (at_first - free_bytes + PAGE / 2) / PAGE;
}

static CUcontext current(void)
{
    CUcontext context;
    OK(cuCtxGetCurrent(&context));
    return context;
}

static void contexts(void)
{
    CUcontext primary = current();
    CUcontext own;
    CUcontext popped;
    CUdeviceptr memory;
    CHECK(pages_used() == 0);
    OK(cuCtxCreate(&own, NULL, 0, 0)); /* @contexts */
    OK(cuMemAlloc(&memory, PAGE));
    OK(cuMemFree(memory));
    OK(cuCtxPopCurrent(&popped));
    CHECK(popped == own && own != primary && current() == primary);
    OK(cuCtxPushCurrent(own));
    if (fixed)
        OK(cuCtxDestroy(own));
    CHECK(current() == (fixed ? primary : own));
}

/* Physical memory lasts until it is both released and unmapped. */
static void virtual_memory(void)
{
    CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUdeviceptr start;
    CHECK(pages_used() == 0);
    OK(cuMemAddressReserve(&start, (size_t)ROUNDS * PAGE, 0, 0, 0));
    for (size_t i = 0; i < ROUNDS; i++) {
        CUmemGenericAllocationHandle physical;
        CUdeviceptr page = start + i * PAGE;
        unsigned word;
        OK(cuMemCreate(&physical, PAGE, &properties, 0)); /* @virtual_memory */
        OK(cuMemMap(page, PAGE, 0, physical, 0));
        if (fixed)
            OK(cuMemRelease(physical));
        OK(cuMemSetAccess(page, PAGE, &access, 1));
        OK(cuMemsetD32(page, 0x12345678, 100));
        OK(cuMemcpyDtoH(&word, page + 396, sizeof word));
        CHECK(word == 0x12345678 && pages_used() == (fixed ? 1 : i + 1));
        OK(cuMemUnmap(page, PAGE));
    }
    OK(cuMemAddressFree(start, (size_t)ROUNDS * PAGE));
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        {"contexts", contexts}, {"virtual_memory", virtual_memory}, {NULL, NULL}};
    CUcontext primary;
    OK(cuInit(0));
    OK(cuDevicePrimaryCtxRetain(&primary, 0));
    OK(cuCtxSetCurrent(primary));
    choose_scenario(scenarios, count, arguments)->run();
    return (int)cuDevicePrimaryCtxRelease(0);
}
