/* CANN. Its calls act on the thread's current context, so each runs with one of its device's. */
#include "allocator/settings.h"
#include "backends/runtime.h"
#include "base/error.h"

#include <caulk/backends.h>
#include <stdlib.h>

enum {
    ACL_NOT_INITIALIZED = 100001,
    ACL_BAD_ALLOC = 200000,
    ACL_UNSUPPORTED = 207000,
    ACL_OUT_OF_MEMORY = 207001,
};
enum { MALLOC_HUGE_FIRST = 0, MEM_ATTACH_GLOBAL = 1, EVENT_COMPLETE = 1 };

/* Of a whole allocation. The caching pool keeps its offsets to multiples of 256. */
enum { ALIGNMENT = 64 };

struct cann {
    int (*aclrtGetDeviceCount)(uint32_t *count);
    int (*aclrtSetDevice)(int32_t device);
    int (*aclrtResetDevice)(int32_t device);
    int (*aclrtGetCurrentContext)(void **context);
    int (*aclrtSetCurrentContext)(void *context);
    int (*aclrtGetDevice)(int32_t *device);
    int (*aclrtMalloc)(void **address, size_t size, int policy);
    int (*aclrtMemAllocManaged)(void **address, uint64_t size, uint32_t flag);
    int (*aclrtMallocHost)(void **address, size_t size);
    int (*aclrtFree)(void *address);
    int (*aclrtFreeHost)(void *address);
    int (*aclrtCreateEvent)(void **event);
    int (*aclrtRecordEvent)(void *event, void *stream);
    int (*aclrtQueryEventStatus)(void *event, int *status);
    int (*aclrtSynchronizeEvent)(void *event);
    int (*aclrtDestroyEvent)(void *event);

    struct npu {
        void *context; /* NULL until the device is used */
        void *callers; /* to restore after this call */
    } npus[MOST_DEVICES];
};

#define IMPORT(function) .name = #function, .offset = offsetof(struct cann, function)
static const struct import imports[] = {
    {IMPORT(aclrtGetDeviceCount)},
    {IMPORT(aclrtSetDevice)},
    {IMPORT(aclrtResetDevice)},
    {IMPORT(aclrtGetCurrentContext)},
    {IMPORT(aclrtSetCurrentContext)},
    {IMPORT(aclrtGetDevice)},
    {IMPORT(aclrtMalloc)},
    {IMPORT(aclrtMemAllocManaged), .optional = true},
    {IMPORT(aclrtMallocHost)},
    {IMPORT(aclrtFree)},
    {IMPORT(aclrtFreeHost)},
    {IMPORT(aclrtCreateEvent)},
    {IMPORT(aclrtRecordEvent)},
    {IMPORT(aclrtQueryEventStatus)},
    {IMPORT(aclrtSynchronizeEvent)},
    {IMPORT(aclrtDestroyEvent)},
    {0},
};

static int check(int status, const char *function)
{
    switch (status) {
    case 0:
        return 0;
    case ACL_BAD_ALLOC:
    case ACL_OUT_OF_MEMORY:
        return FAIL(CAULK_ERROR_OUT_OF_MEMORY, "%s returned %d", function, status);
    case ACL_NOT_INITIALIZED:
        return FAIL(CAULK_ERROR_DEVICE_LOST, "%s returned %d: CANN is not initialised", function, status);
    default:
        return FAIL(status == ACL_UNSUPPORTED ? CAULK_ERROR_UNSUPPORTED : CAULK_ERROR_BACKEND,
                    "%s returned %d", function, status);
    }
}

#define CALL(function, ...) check(cann->function(__VA_ARGS__), #function)

/* A thread that had no context is left with the device's, since CANN has no call that takes one away. */
static int leave(struct cann *cann, int device, int result)
{
    if (cann->npus[device].callers)
        cann->aclrtSetCurrentContext(cann->npus[device].callers);
    return result;
}

static int enter(struct cann *cann, int device)
{
    struct npu *npu = &cann->npus[device];
    int32_t current = -1;
    if (cann->aclrtGetCurrentContext(&npu->callers) || cann->aclrtGetDevice(&current))
        npu->callers = NULL;
    if (!npu->context) {
        int error = CALL(aclrtSetDevice, device);
        if (!error && (error = CALL(aclrtGetCurrentContext, &npu->context))) {
            npu->context = NULL;
            cann->aclrtResetDevice(device);
        }
        if (error)
            return leave(cann, device, error);
    }
    /* A stream works only in its own context, and on the right device that is likeliest to be the caller's.
     */
    return CALL(aclrtSetCurrentContext, npu->callers && current == device ? npu->callers : npu->context);
}

static int allocate(void *context, int device, enum caulk_memory memory, struct caulk_block *block)
{
    struct cann *cann = context;
    if (memory == CAULK_MEMORY_MANAGED && !cann->aclrtMemAllocManaged)
        return FAIL(CAULK_ERROR_UNSUPPORTED, "this CANN has no managed memory");
    int error = enter(cann, device);
    if (error)
        return error;
    if (memory == CAULK_MEMORY_DEVICE)
        error = CALL(aclrtMalloc, &block->address, block->size, MALLOC_HUGE_FIRST);
    else if (memory == CAULK_MEMORY_PINNED)
        error = CALL(aclrtMallocHost, &block->address, block->size);
    else
        error = CALL(aclrtMemAllocManaged, &block->address, block->size, MEM_ATTACH_GLOBAL);
    return leave(cann, device, error);
}

static int give_back(void *context, int device, enum caulk_memory memory, const struct caulk_block *block)
{
    struct cann *cann = context;
    int error = enter(cann, device);
    return error ? error
                 : leave(cann, device,
                         memory == CAULK_MEMORY_PINNED ? CALL(aclrtFreeHost, block->address)
                                                       : CALL(aclrtFree, block->address));
}

static int record_fence(void *context, int device, void *stream, void **fence)
{
    struct cann *cann = context;
    int error = enter(cann, device);
    if (error)
        return error;
    error = CALL(aclrtCreateEvent, fence);
    if (!error && (error = CALL(aclrtRecordEvent, *fence, stream)))
        cann->aclrtDestroyEvent(*fence);
    return leave(cann, device, error);
}

static int poll_fence(void *context, int device, void *fence, bool wait)
{
    struct cann *cann = context;
    int error = enter(cann, device);
    if (error)
        return error;
    int status = EVENT_COMPLETE;
    error = wait ? CALL(aclrtSynchronizeEvent, fence) : CALL(aclrtQueryEventStatus, fence, &status);
    return leave(cann, device, error || status == EVENT_COMPLETE ? error : CAULK_ERROR_BUSY);
}

static void destroy_fence(void *context, int device, void *fence)
{
    struct cann *cann = context;
    if (enter(cann, device) == 0)
        leave(cann, device, cann->aclrtDestroyEvent(fence));
}

/* A forced reset has zeroed the count, so what is left of it is somebody else's. */
static void close_device(void *context, int device, bool lost)
{
    struct cann *cann = context;
    if (cann->npus[device].context && !lost)
        cann->aclrtResetDevice(device);
    cann->npus[device].context = NULL;
}

int caulk_allocator_create_cann(const struct caulk_allocator_options *options,
                                struct caulk_allocator **allocator)
{
    static const struct runtime acl = {"CANN runtime", {"libascendcl.so", "libacl_rt.so"}, imports};
    void *loaded;
    int error = caulki_load_runtime(&acl, sizeof(struct cann), &loaded);
    if (error)
        return error;
    struct cann *cann = loaded;
    uint32_t count = 0;
    error = CALL(aclrtGetDeviceCount, &count);
    if (error) {
        free(cann);
        return error;
    }
    return caulki_adopt_backend(&CAULK_SIZED(caulk_backend, .context = cann, .device_count = count,
                                             .alignment = ALIGNMENT, .allocate = allocate, .free = give_back,
                                             .record_fence = record_fence, .poll_fence = poll_fence,
                                             .destroy_fence = destroy_fence, .close_device = close_device,
                                             .close = free),
                                options, allocator);
}
