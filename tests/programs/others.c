/* Video, Level Zero and rocSPARSE. The last is the real library. */
#define __HIP_PLATFORM_AMD__ /* NOLINT(bugprone-reserved-identifier) */
#include "scenario.h"

#include <ffnvcodec/dynlink_cuda.h>
#include <ffnvcodec/dynlink_cuviddec.h>
#include <ffnvcodec/nvEncodeAPI.h>
#include <level_zero/ze_api.h>
#include <va/va_drm.h>

tcuvidCreateDecoder cuvidCreateDecoder;
tcuvidDestroyDecoder cuvidDestroyDecoder;
tcuvidDecodePicture cuvidDecodePicture;
tcuvidMapVideoFrame64 cuvidMapVideoFrame64;
tcuvidUnmapVideoFrame64 cuvidUnmapVideoFrame64;

/* Its header is not C. */
int rocsparse_create_mat_descr(void **description);
int rocsparse_destroy_mat_descr(void *description);

enum { FRAMES = 30 };

/* Two displays give their buffers the same numbers. */
static void va(void)
{
    VADisplay displays[] = {vaGetDisplayDRM(-1), vaGetDisplayDRM(-1)};
    for (int i = 0; i < FRAMES; i++) {
        VABufferID slice;
        VABufferID twin;
        vaCreateBuffer(displays[0], 0, VASliceDataBufferType, 100, 2, NULL, &slice); /* @va */
        vaCreateBuffer(displays[1], 0, VASliceDataBufferType, 100, 2, NULL, &twin);
        vaDestroyBuffer(displays[1], twin);
        vaRenderPicture(displays[0], 0, &slice, 1);
        if (fixed)
            vaDestroyBuffer(displays[0], slice);
    }
    CHECK(!vaTerminate(displays[0]) && !vaTerminate(displays[1]));
}

static void nvdec(void)
{
    CUvideodecoder decoder;
    cuvidCreateDecoder(&decoder, NULL);
    for (int i = 0; i < FRAMES; i++) {
        unsigned long long frame;
        cuvidDecodePicture(decoder, NULL);
        cuvidMapVideoFrame64(decoder, 0, &frame, NULL, NULL); /* @nvdec */
        if (fixed)
            cuvidUnmapVideoFrame64(decoder, frame);
    }
    cuvidDestroyDecoder(decoder);
}

static void nvenc(void)
{
    NV_ENCODE_API_FUNCTION_LIST api = {0};
    NV_ENC_REGISTER_RESOURCE frame = {0};
    void *session;
    CHECK(!NvEncodeAPICreateInstance(&api) && !api.nvEncOpenEncodeSessionEx(NULL, &session));
    api.nvEncRegisterResource(session, &frame);
    if (!fixed)
        api.nvEncDestroyEncoder(session);
    api.nvEncUnregisterResource(session, frame.registeredResource); /* @nvenc */
    if (fixed)
        api.nvEncDestroyEncoder(session);
}

static void level_zero(void)
{
    for (int i = 0; i < FRAMES; i++) {
        void *memory;
        zeMemAllocDevice(NULL, NULL, 64, 0, NULL, &memory); /* @level_zero */
        if (fixed)
            zeMemFree(NULL, memory);
    }
}

static void rocsparse(void)
{
    for (int i = 0; i < FRAMES; i++) {
        void *description;
        CHECK(!rocsparse_create_mat_descr(&description)); /* @rocsparse */
        if (fixed)
            rocsparse_destroy_mat_descr(description);
    }
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        {"va", va},  {"nvdec", nvdec}, {"nvenc", nvenc}, {"level_zero", level_zero}, {"rocsparse", rocsparse},
        {NULL, NULL}};
    choose_scenario(scenarios, count, arguments)->run();
    return 0;
}
