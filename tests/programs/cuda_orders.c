/* Orders of calls that the driver allows, and another tool that patches its functions. */
#include "scenario.h"

#include <cuda.h>
#include <dlfcn.h>
#include <pthread.h>

enum { ROUNDS = 30, SIZE = 4096 };

static CUstream captured;

static void *end_capture(void *unused)
{
    CUgraph graph;
    CHECK(!cuStreamEndCapture(captured, &graph) && !cuGraphDestroy(graph));
    return unused;
}

/* Only a stream that has joined the capture allocates for the graph, and another thread may end that. */
static void beside(void)
{
    CUstream other;
    CUevent fork;
    CUdeviceptr memory;
    pthread_t thread;
    CHECK(!cuStreamCreate(&captured, 0) && !cuStreamCreate(&other, 0) && !cuEventCreate(&fork, 0));
    cuStreamBeginCapture(captured, CU_STREAM_CAPTURE_MODE_RELAXED);
    if (fixed)
        CHECK(!cuEventRecord(fork, captured) && !cuStreamWaitEvent(other, fork, 0));
    for (int i = 0; i < ROUNDS; i++)
        cuMemAllocAsync(&memory, SIZE, other); /* @beside */
    pthread_create(&thread, NULL, end_capture, NULL);
    pthread_join(thread, NULL);
    CHECK(!cuEventDestroy(fork) && !cuStreamDestroy(other) && !cuStreamDestroy(captured));
}

/* cudart has the primary context from a private table, before it retains it. */
static void reset(void)
{
    CUcontext context = ((CUcontext(*)(void))dlsym(RTLD_DEFAULT, "standin_primary_context"))();
    CUdeviceptr early;
    cuCtxSetCurrent(context);
    cuMemAlloc(&early, SIZE);
    cuDevicePrimaryCtxRetain(&context, 0);
    if (!fixed)
        cuDevicePrimaryCtxReset(0);
    cuMemFree(early); /* @reset */
}

static __typeof__(&cuMemAlloc) original;
static int calls;

static CUresult count_call(CUdeviceptr *memory, size_t size)
{
    calls++;
    return original(memory, size);
}

static void patched(void)
{
    int (*patch)(void *, void *, const char *, void *, void *) =
        dlsym(dlopen("libucs.so.0", RTLD_NOW), "ucm_bistro_patch");
    CUdeviceptr memory;
    CHECK(!patch(dlsym(RTLD_DEFAULT, "cuMemAlloc_v2"), count_call, "cuMemAlloc_v2", &original, NULL));
    CHECK(!cuMemAlloc(&memory, SIZE) && calls == 1);
    if (fixed)
        cuMemFree(memory);
}

/* CUDA 11's has three arguments, and the next register holds anything. */
static void capture_info(void)
{
    int (*ask)(CUstream, int *, void *, long) = dlsym(RTLD_DEFAULT, "cudaStreamGetCaptureInfo");
    CHECK(!cuStreamCreate(&captured, 0) && !ask(captured, &(int){0}, NULL, 3) && !cuStreamDestroy(captured));
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {{"beside", beside},
                                                {"reset", reset},
                                                {"patched", patched},
                                                {"capture_info", capture_info},
                                                {NULL, NULL}};
    choose_scenario(scenarios, count, arguments)->run();
    return 0;
}
