/* Opens PoCL, whatever other OpenCL drivers the machine has. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include "check.h"

#include <CL/opencl.h>
#include <string.h>

static cl_platform_id platform;
static cl_device_id cl_device;
static cl_context context;
static cl_command_queue queue;

static inline void pocl_open(void)
{
    cl_platform_id platforms[16];
    cl_uint count = 0;
    CHECK(clGetPlatformIDs(16, platforms, &count) == CL_SUCCESS);
    for (cl_uint i = 0; i < count; i++) {
        char name[256] = "";
        clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL);
        if (strstr(name, "Portable Computing Language"))
            platform = platforms[i];
    }
    CHECK(platform && clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &cl_device, NULL) == CL_SUCCESS);
    context = clCreateContext(NULL, 1, &cl_device, NULL, NULL, NULL);
    queue = clCreateCommandQueueWithProperties(context, cl_device, NULL, NULL);
    CHECK(context && queue);
}

static inline void pocl_close(void)
{
    CHECK(clFinish(queue) == CL_SUCCESS);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}
