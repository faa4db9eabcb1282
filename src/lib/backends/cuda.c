/* CUDA, through the driver's API. Each call runs with its device's primary context pushed. */
#include "allocator/settings.h"
#include "backends/runtime.h"
#include "base/error.h"

#include <caulk/backends.h>
#include <stdlib.h>

enum {
    CUDA_OUT_OF_MEMORY = 2,
    CUDA_NOT_INITIALIZED = 3,
    CUDA_DEINITIALIZED = 4,
    CUDA_INVALID_CONTEXT = 201,
    CUDA_NOT_READY = 600,
    CUDA_CONTEXT_IS_DESTROYED = 709,
    CUDA_NOT_SUPPORTED = 801,
};
enum { MEMHOSTALLOC_PORTABLE = 1, MEM_ATTACH_GLOBAL = 1, EVENT_DISABLE_TIMING = 2 };

struct cuda {
    int (*cuInit)(unsigned flags);
    int (*cuDeviceGetCount)(int *count);
    int (*cuDeviceGet)(int *device, int ordinal);
    int (*cuDevicePrimaryCtxRetain)(void **context, int device);
    int (*cuDevicePrimaryCtxRelease_v2)(int device);
    int (*cuCtxPushCurrent_v2)(void *context);
    int (*cuCtxPopCurrent_v2)(void **context);
    int (*cuCtxGetId)(void *context, unsigned long long *id);
    int (*cuMemAlloc_v2)(unsigned long long *address, size_t size);
    int (*cuMemAllocManaged)(unsigned long long *address, size_t size, unsigned flags);
    int (*cuMemHostAlloc)(void **address, size_t size, unsigned flags);
    int (*cuMemFree_v2)(unsigned long long address);
    int (*cuMemFreeHost)(void *address);
    int (*cuEventCreate)(void **event, unsigned flags);
    int (*cuEventRecord)(void *event, void *stream);
    int (*cuEventQuery)(void *event);
    int (*cuEventSynchronize)(void *event);
    int (*cuEventDestroy_v2)(void *event);

    struct primary {
        void *context; /* NULL until the device is used, since a context costs hundreds of megabytes */
        int device;
        bool has_id;
        unsigned long long id; /* a reset keeps the context's address, but ids are never reused */
    } primaries[MOST_DEVICES];
};

#define IMPORT(function) .name = #function, .offset = offsetof(struct cuda, function)
static const struct import imports[] = {
    {IMPORT(cuInit)},
    {IMPORT(cuDeviceGetCount)},
    {IMPORT(cuDeviceGet)},
    {IMPORT(cuDevicePrimaryCtxRetain)},
    {IMPORT(cuDevicePrimaryCtxRelease_v2)},
    {IMPORT(cuCtxPushCurrent_v2)},
    {IMPORT(cuCtxPopCurrent_v2)},
    {IMPORT(cuCtxGetId), .optional = true},
    {IMPORT(cuMemAlloc_v2)},
    {IMPORT(cuMemAllocManaged)},
    {IMPORT(cuMemHostAlloc)},
    {IMPORT(cuMemFree_v2)},
    {IMPORT(cuMemFreeHost)},
    {IMPORT(cuEventCreate)},
    {IMPORT(cuEventRecord)},
    {IMPORT(cuEventQuery)},
    {IMPORT(cuEventSynchronize)},
    {IMPORT(cuEventDestroy_v2)},
    {0},
};

/* "Invalid value" is not among these: it is also what a double or a foreign free gives. */
static bool means_gone(int status)
{
    return status == CUDA_DEINITIALIZED || status == CUDA_CONTEXT_IS_DESTROYED;
}

static int check(int status, const char *function)
{
    if (!status)
        return 0;
    int error = status == CUDA_OUT_OF_MEMORY   ? CAULK_ERROR_OUT_OF_MEMORY
                : status == CUDA_NOT_SUPPORTED ? CAULK_ERROR_UNSUPPORTED
                : means_gone(status)           ? CAULK_ERROR_DEVICE_LOST
                                               : CAULK_ERROR_BACKEND;
    return FAIL(error, "%s returned %d", function, status);
}

#define CALL(function, ...) check(cuda->function(__VA_ARGS__), #function)

static int enter(struct cuda *cuda, int device)
{
    struct primary *primary = &cuda->primaries[device];
    if (!primary->context) {
        void *context;
        int error = CALL(cuDeviceGet, &primary->device, device);
        if (error || (error = CALL(cuDevicePrimaryCtxRetain, &context, primary->device)))
            return error;
        primary->context = context;
        primary->has_id = cuda->cuCtxGetId && cuda->cuCtxGetId(context, &primary->id) == 0;
    }
    return CALL(cuCtxPushCurrent_v2, primary->context);
}

static int leave(struct cuda *cuda, int result)
{
    void *context;
    cuda->cuCtxPopCurrent_v2(&context);
    return result;
}

static int allocate(void *context, int device, enum caulk_memory memory, struct caulk_block *block)
{
    struct cuda *cuda = context;
    int error = enter(cuda, device);
    if (error)
        return error;
    if (memory == CAULK_MEMORY_PINNED)
        return leave(cuda, CALL(cuMemHostAlloc, &block->address, block->size, MEMHOSTALLOC_PORTABLE));
    unsigned long long address = 0;
    error = memory == CAULK_MEMORY_DEVICE ? CALL(cuMemAlloc_v2, &address, block->size)
                                          : CALL(cuMemAllocManaged, &address, block->size, MEM_ATTACH_GLOBAL);
    block->address = (void *)(uintptr_t)address;
    return leave(cuda, error);
}

static int give_back(void *context, int device, enum caulk_memory memory, const struct caulk_block *block)
{
    struct cuda *cuda = context;
    int error = enter(cuda, device);
    return error ? error
                 : leave(cuda, memory == CAULK_MEMORY_PINNED ? CALL(cuMemFreeHost, block->address)
                                                             : CALL(cuMemFree_v2, (uintptr_t)block->address));
}

static int record_fence(void *context, int device, void *stream, void **fence)
{
    struct cuda *cuda = context;
    int error = enter(cuda, device);
    if (error)
        return error;
    error = CALL(cuEventCreate, fence, EVENT_DISABLE_TIMING);
    if (!error && (error = CALL(cuEventRecord, *fence, stream)))
        cuda->cuEventDestroy_v2(*fence);
    return leave(cuda, error);
}

static int poll_fence(void *context, int device, void *fence, bool wait)
{
    struct cuda *cuda = context;
    int error = enter(cuda, device);
    if (error)
        return error;
    if (wait)
        return leave(cuda, CALL(cuEventSynchronize, fence));
    int status = cuda->cuEventQuery(fence);
    return leave(cuda, status == CUDA_NOT_READY ? CAULK_ERROR_BUSY : check(status, "cuEventQuery"));
}

static void destroy_fence(void *context, int device, void *fence)
{
    struct cuda *cuda = context;
    if (enter(cuda, device) == 0)
        leave(cuda, cuda->cuEventDestroy_v2(fence));
}

static bool was_reset(void *context, int device)
{
    struct cuda *cuda = context;
    const struct primary *primary = &cuda->primaries[device];
    if (!primary->has_id)
        return false;
    unsigned long long id = 0;
    int status = cuda->cuCtxGetId(primary->context, &id);
    return status ? means_gone(status) || status == CUDA_INVALID_CONTEXT || status == CUDA_NOT_INITIALIZED
                  : id != primary->id;
}

/* A reset does not drop the retain, so it is released even then. */
static void close_device(void *context, int device, bool lost)
{
    (void)lost;
    struct cuda *cuda = context;
    struct primary *primary = &cuda->primaries[device];
    if (primary->context)
        cuda->cuDevicePrimaryCtxRelease_v2(primary->device);
    *primary = (struct primary){0};
}

int caulk_allocator_create_cuda(const struct caulk_allocator_options *options,
                                struct caulk_allocator **allocator)
{
    static const struct runtime driver = {"CUDA driver", {"libcuda.so.1"}, imports};
    void *loaded;
    int error = caulki_load_runtime(&driver, sizeof(struct cuda), &loaded);
    if (error)
        return error;
    struct cuda *cuda = loaded;
    int count = 0;
    if ((error = CALL(cuInit, 0)) || (error = CALL(cuDeviceGetCount, &count))) {
        free(cuda);
        return error;
    }
    return caulki_adopt_backend(&CAULK_SIZED(caulk_backend, .context = cuda, .device_count = (size_t)count,
                                             .allocate = allocate, .free = give_back,
                                             .record_fence = record_fence, .poll_fence = poll_fence,
                                             .destroy_fence = destroy_fence, .was_reset = was_reset,
                                             .close_device = close_device, .close = free),
                                options, allocator);
}
