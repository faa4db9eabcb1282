/* A stand-in for PyTorch's caching allocator: it cuts blocks from a device's segments, and reports each. */
#include "cann.h"

enum { BLOCK = 512, BLOCKS_PER_SEGMENT = 4, FIRST_DEVICE = 1 };

void report(void *block, int64_t size, size_t allocated, size_t reserved,
            uint16_t device) __asm__("_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE");

static void *spare;

void *pool_allocate(void)
{
    static void *segment;
    static size_t used = BLOCKS_PER_SEGMENT;
    if (!spare && used == BLOCKS_PER_SEGMENT && aclrtSetDevice(0) == 0 &&
        aclrtMalloc(&segment, (size_t)BLOCK * BLOCKS_PER_SEGMENT, 0) == 0)
        used = 0;
    void *block = spare ? spare : (char *)segment + used++; /* The device stand-in's segments are tiny. */
    spare = NULL;
    report(block, BLOCK, 0, 0, FIRST_DEVICE);
    return block;
}

void pool_free(void *block)
{
    report(block, -BLOCK, 0, 0, FIRST_DEVICE);
    spare = block;
}
