/* Stands in for VA-API, NVDEC and NVENC, which need a device. */
#include "heap.h"

#include <ffnvcodec/nvEncodeAPI.h>
#include <va/va_drm.h>

enum { DISPLAY = 1, BUFFER, DECODER, FRAME, SESSION, RESOURCE };

VADisplay vaGetDisplayDRM(int descriptor)
{
    (void)descriptor;
    return heap_take(DISPLAY, NO_HOME);
}
VAStatus vaTerminate(VADisplay display)
{
    return !heap_give(display, DISPLAY);
}

/* Each display numbers its buffers from 0. */
VAStatus vaCreateBuffer(VADisplay display, VAContextID context, VABufferType type, unsigned size,
                        unsigned count, void *data, VABufferID *buffer)
{
    (void)context, (void)type, (void)size, (void)count, (void)data;
    *buffer = (VABufferID)((struct cell *)display)->member_count++;
    return 0;
}
VAStatus vaDestroyBuffer(VADisplay display, VABufferID buffer)
{
    return buffer >= ((struct cell *)display)->member_count;
}
/* NOLINTNEXTLINE(readability-non-const-parameter): the header's */
VAStatus vaRenderPicture(VADisplay display, VAContextID context, VABufferID *buffers, int count)
{
    (void)display, (void)context, (void)buffers, (void)count;
    return 0;
}

int cuvidCreateDecoder(void **decoder)
{
    return !(*decoder = heap_take(DECODER, NO_HOME));
}
int cuvidDestroyDecoder(void *decoder)
{
    return !heap_give(decoder, DECODER);
}
int cuvidDecodePicture(void *decoder)
{
    return !heap_holds(decoder, DECODER);
}
int cuvidMapVideoFrame64(void *decoder, int picture, void **frame)
{
    (void)decoder, (void)picture;
    return !(*frame = heap_take(FRAME, NO_HOME));
}
int cuvidUnmapVideoFrame64(void *decoder, void *frame)
{
    (void)decoder;
    return !heap_give(frame, FRAME);
}

static NVENCSTATUS open_session(NV_ENC_OPEN_ENCODE_SESSION_EX_PARAMS *options, void **session)
{
    (void)options;
    return !(*session = heap_take(SESSION, NO_HOME));
}
static NVENCSTATUS close_session(void *session)
{
    return !heap_give(session, SESSION);
}
static NVENCSTATUS add(void *session, NV_ENC_REGISTER_RESOURCE *resource)
{
    (void)session;
    return !(resource->registeredResource = heap_take(RESOURCE, NO_HOME));
}
static NVENCSTATUS drop(void *session, NV_ENC_REGISTERED_PTR resource)
{
    (void)session;
    return !heap_give(resource, RESOURCE);
}
NVENCSTATUS NvEncodeAPICreateInstance(NV_ENCODE_API_FUNCTION_LIST *table)
{
    table->nvEncOpenEncodeSessionEx = open_session;
    table->nvEncDestroyEncoder = close_session;
    table->nvEncRegisterResource = add;
    table->nvEncUnregisterResource = drop;
    return NV_ENC_SUCCESS;
}
