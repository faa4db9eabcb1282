/* CUDA, through the driver's API. Each call runs with its device's primary context pushed. */
#pragma once

#include "allocator/settings.h"
#include "base/error.h"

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

struct location {
    int type, id;
};

struct allocation_properties {
    int type, handle_types;
    struct location location;
    void *unused;
    uint64_t flags;
};

struct access {
    struct location location;
    int flags;
};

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

    /* Each of these two groups is there as a whole, or its first is NULL. */
    int (*cuStreamGetCaptureInfo_v2)(void *stream, int *status, uint64_t *id, void **graph, void *nodes,
                                     size_t *count);
    int (*cuThreadExchangeStreamCaptureMode)(int *mode);
    int (*cuUserObjectCreate)(void **object, void *data, void (*destroy)(void *), unsigned references,
                              unsigned flags);
    int (*cuUserObjectRelease)(void *object, unsigned count);
    int (*cuGraphRetainUserObject)(void *graph, void *object, unsigned count, unsigned flags);

    int (*cuMemGetAllocationGranularity)(size_t *size, const struct allocation_properties *properties,
                                         int option);
    int (*cuMemAddressReserve)(unsigned long long *address, size_t size, size_t alignment,
                               unsigned long long wanted, unsigned long long flags);
    int (*cuMemAddressFree)(unsigned long long address, size_t size);
    int (*cuMemCreate)(unsigned long long *page, size_t size, const struct allocation_properties *properties,
                       unsigned long long flags);
    int (*cuMemRelease)(unsigned long long page);
    int (*cuMemMap)(unsigned long long address, size_t size, size_t offset, unsigned long long page,
                    unsigned long long flags);
    int (*cuMemUnmap)(unsigned long long address, size_t size);
    int (*cuMemSetAccess)(unsigned long long address, size_t size, const struct access *access, size_t count);
    size_t page_size;

    struct primary {
        void *context; /* NULL until the device is used, since a context costs hundreds of megabytes */
        int device;
        bool has_id;
        unsigned long long id;    /* a reset keeps the context's address, but ids are never reused */
        struct capture *captures; /* see cuda_streams.c */
        uint64_t captures_seen;
    } primaries[MOST_DEVICES];
};

/* "Invalid value" is not among these: it is also what a double or a foreign free gives. */
static inline bool means_gone(int status)
{
    return status == CUDA_DEINITIALIZED || status == CUDA_CONTEXT_IS_DESTROYED;
}

static inline int check(int status, const char *function)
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

/* `mode` is the thread's way of treating captures, which is relaxed in between so that no call spoils one. */
int caulki_cuda_enter(struct cuda *cuda, int device, int *mode);
int caulki_cuda_leave(struct cuda *cuda, int mode, int result);

/* The back end's functions for streams and fences. */
int caulki_cuda_name_stream(void *context, int device, void **stream, bool *is_captured);
int caulki_cuda_record_fence(void *context, int device, void *stream, void **fence);
int caulki_cuda_poll_fence(void *context, int device, void *fence, bool wait);
void caulki_cuda_destroy_fence(void *context, int device, void *fence);
void caulki_cuda_forget_captures(struct primary *primary);
