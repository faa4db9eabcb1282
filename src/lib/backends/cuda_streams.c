/*
 * CUDA's streams and fences. Two kinds of stream get a name in place of their handle, told apart by its low
 * bits:
 *
 * - CU_STREAM_PER_THREAD is another stream in each thread, so its name has the thread's number.
 * - A stream that is being captured runs nothing. Its name has the capture's number, and is also its fence,
 * which passes once the graph and all that was made from it are gone.
 */
#include "backends/cuda.h"

#include <stdatomic.h>
#include <stdlib.h>

#define STREAM_LEGACY ((void *)1)
#define STREAM_PER_THREAD ((void *)2)

enum { TAG_BITS = 2, TAG_MASK = 3, OF_THREAD = 1, OF_CAPTURE = 3, LANE_BITS = 8 };
enum { CAPTURE_ACTIVE = 1, NO_DESTRUCTOR_SYNC = 1, USER_OBJECT_MOVE = 1 };

struct capture {
    struct capture *next;
    uint64_t id, number;
    atomic_int holders; /* the graph, and the device's list */
    size_t lane_count;
    void *lanes[1 << LANE_BITS]; /* the streams that take part */
};

static void *own_thread_stream(void)
{
    static atomic_uintptr_t threads;
    static _Thread_local uintptr_t number;
    if (!number)
        number = ++threads;
    return (void *)(number << TAG_BITS | OF_THREAD);
}

static unsigned tag_of(const void *stream)
{
    return (uintptr_t)stream & TAG_MASK;
}

/* The driver calls it on a thread of its own, perhaps after the allocator has gone. */
static void let_go(void *data)
{
    struct capture *capture = data;
    if (--capture->holders == 0)
        free(capture);
}

void caulki_cuda_forget_captures(struct primary *primary)
{
    for (struct capture *capture = primary->captures, *next; capture; capture = next) {
        next = capture->next;
        let_go(capture);
    }
}

/* By the driver's id or by its own number. NULL once its graph is gone. */
static struct capture *find_capture(struct primary *primary, uint64_t id, uint64_t number)
{
    for (struct capture **at = &primary->captures, *capture; (capture = *at);) {
        if (capture->holders == 1) {
            *at = capture->next;
            let_go(capture);
        } else if (number ? capture->number == number : capture->id == id) {
            return capture;
        } else {
            at = &capture->next;
        }
    }
    return NULL;
}

static int add_capture(struct cuda *cuda, int device, uint64_t id, void *graph, struct capture **made)
{
    struct primary *primary = &cuda->primaries[device];
    int mode;
    int error = caulki_cuda_enter(cuda, device, &mode);
    if (error)
        return error;
    struct capture *capture = calloc(1, sizeof *capture);
    if (!capture)
        return caulki_cuda_leave(cuda, mode, FAIL_HOST_MEMORY("a capture"));
    capture->holders = 2;
    void *object;
    if ((error = CALL(cuUserObjectCreate, &object, capture, let_go, 1, NO_DESTRUCTOR_SYNC))) {
        free(capture);
    } else if ((error = CALL(cuGraphRetainUserObject, graph, object, 1, USER_OBJECT_MOVE))) {
        cuda->cuUserObjectRelease(object, 1);
        let_go(capture);
    } else {
        capture->id = id;
        capture->number = ++primary->captures_seen;
        capture->next = primary->captures;
        *made = primary->captures = capture;
    }
    return caulki_cuda_leave(cuda, mode, error);
}

/* `stream` is a name, and `handle` what this thread calls it. */
static int name_capture(struct cuda *cuda, int device, void *handle, void **stream)
{
    int status = 0;
    uint64_t id = 0;
    void *graph = NULL;
    if (!cuda->cuStreamGetCaptureInfo_v2 ||
        cuda->cuStreamGetCaptureInfo_v2(handle, &status, &id, &graph, NULL, NULL) || status != CAPTURE_ACTIVE)
        return 0;
    struct capture *capture = find_capture(&cuda->primaries[device], id, 0);
    int error = capture ? 0 : add_capture(cuda, device, id, graph, &capture);
    if (error || !capture)
        return error;
    size_t lane = 0;
    while (lane < capture->lane_count && capture->lanes[lane] != *stream)
        lane++;
    if (lane >> LANE_BITS)
        return FAIL(CAULK_ERROR_OVERFLOW, "a capture can allocate on at most %zu streams", lane);
    capture->lanes[lane] = *stream;
    capture->lane_count += lane == capture->lane_count;
    *stream = (void *)(uintptr_t)((capture->number << LANE_BITS | lane) << TAG_BITS | OF_CAPTURE);
    return 0;
}

int caulki_cuda_name_stream(void *context, int device, void **stream, bool *is_captured)
{
    int error = 0;
    if (*stream == STREAM_LEGACY)
        *stream = NULL;
    if (*stream == STREAM_PER_THREAD)
        *stream = own_thread_stream();
    if (*stream && !tag_of(*stream))
        error = name_capture(context, device, *stream, stream);
    else if (tag_of(*stream) == OF_THREAD && *stream == own_thread_stream())
        error = name_capture(context, device, STREAM_PER_THREAD, stream);
    *is_captured = tag_of(*stream) == OF_CAPTURE;
    return error;
}

/* No thread can name another's stream, but the legacy stream waits for all of those. */
int caulki_cuda_record_fence(void *context, int device, void *stream, void **fence)
{
    struct cuda *cuda = context;
    bool is_captured;
    int mode;
    int error = caulki_cuda_name_stream(context, device, &stream, &is_captured);
    if (is_captured)
        *fence = stream;
    if (error || is_captured || (error = caulki_cuda_enter(cuda, device, &mode)))
        return error;
    if (tag_of(stream) == OF_THREAD)
        stream = stream == own_thread_stream() ? STREAM_PER_THREAD : STREAM_LEGACY;
    error = CALL(cuEventCreate, fence, EVENT_DISABLE_TIMING);
    if (!error && (error = CALL(cuEventRecord, *fence, stream)))
        cuda->cuEventDestroy_v2(*fence);
    return caulki_cuda_leave(cuda, mode, error);
}

int caulki_cuda_poll_fence(void *context, int device, void *fence, bool wait)
{
    struct cuda *cuda = context;
    /* One that waits has no lock, and so must not look at the list. */
    if (tag_of(fence) == OF_CAPTURE)
        return wait || find_capture(&cuda->primaries[device], 0, (uintptr_t)fence >> (TAG_BITS + LANE_BITS))
                   ? CAULK_ERROR_BUSY
                   : 0;
    int mode;
    int error = caulki_cuda_enter(cuda, device, &mode);
    if (error)
        return error;
    if (wait)
        return caulki_cuda_leave(cuda, mode, CALL(cuEventSynchronize, fence));
    int status = cuda->cuEventQuery(fence);
    return caulki_cuda_leave(cuda, mode,
                             status == CUDA_NOT_READY ? CAULK_ERROR_BUSY : check(status, "cuEventQuery"));
}

void caulki_cuda_destroy_fence(void *context, int device, void *fence)
{
    struct cuda *cuda = context;
    int mode;
    if (tag_of(fence) != OF_CAPTURE && caulki_cuda_enter(cuda, device, &mode) == 0)
        caulki_cuda_leave(cuda, mode, cuda->cuEventDestroy_v2(fence));
}
