/*
 * Stands in for the caches of PyTorch and CuPy, on the stand-in driver. caulk knows them by their modules, so
 * the tests give this library their names. Each function is one round of a program's work.
 */
#include <cuda.h>
#include <cudnn.h>
#include <stdbool.h>
#include <stdint.h>

enum { STREAMS = 128, SIZE_CLASSES = 40 };

/* libc10's, in the real one. It is the hook that matters. */
void report(void *block, int64_t size, size_t allocated, size_t reserved,
            uint16_t device) __asm__("_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE");
void report(void *block, int64_t size, size_t allocated, size_t reserved, uint16_t device)
{
    (void)block, (void)size, (void)allocated, (void)reserved, (void)device;
}

static void launch(void)
{
    cuLaunchKernel(NULL, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
}

/* An expandable segment gains a page whenever a tensor is larger than any before. */
void segments(int round, bool is_kept)
{
    CUmemGenericAllocationHandle page;
    cuMemCreate(&page, 20 << 20, NULL, 0);
    char *tensor = (char *)0x100000 + (is_kept ? round : 0);
    report(tensor, 512, 0, 0, 1);
    launch();
    if (!is_kept)
        report(tensor, -512, 0, 0, 1);
}

/* A block for each size, which is used again unless the program keeps it. */
void pinned(int round, bool is_kept)
{
    static void *blocks[SIZE_CLASSES];
    int size_class = is_kept ? 12 : round % SIZE_CLASSES;
    if (is_kept || !blocks[size_class])
        cuMemHostAlloc(&blocks[size_class], 1ULL << size_class, 0);
    launch();
}

void arrays(int round, bool is_kept)
{
    CUdeviceptr block;
    cuMemAlloc(&block, 512 * (size_t)(is_kept ? 1 : round + 1));
    launch();
}

/* A fixed pool that is filled as streams are asked for. */
void streams(int round, bool is_unbounded)
{
    CUstream stream;
    for (int i = is_unbounded ? 100 : round<STREAMS; i> 0; i--)
        cuStreamCreate(&stream, 0);
    launch();
}

void plans(int round, bool is_unbounded)
{
    cudnnBackendDescriptor_t plan;
    (void)round;
    for (int i = is_unbounded ? 3000 : 2; i > 0; i--)
        cudnnBackendCreateDescriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR, &plan);
    launch();
}
