/* Makes a clFFT plan for each of 30 transforms, and destroys them only if it is given an argument. */
#define CL_TARGET_OPENCL_VERSION 300
#include <clFFT.h>
#include <stdio.h>

enum { TRANSFORMS = 30, POINTS = 64 };

int main(int argc, char **argv)
{
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) {
        fprintf(stderr, "%s: there is no OpenCL device\n", argv[0]);
        return 1;
    }
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_mem signal = clCreateBuffer(context, 0, sizeof(cl_float2) * POINTS, NULL, NULL);
    clfftSetup(NULL);
    for (int i = 0; i < TRANSFORMS; i++) {
        clfftPlanHandle plan;
        clfftCreateDefaultPlan(&plan, context, CLFFT_1D, &(size_t){POINTS});
        clfftEnqueueTransform(plan, CLFFT_FORWARD, 1, &queue, 0, NULL, NULL, &signal, NULL, NULL);
        clFinish(queue);
        if (argc > 1)
            clfftDestroyPlan(&plan);
    }
    clfftTeardown();
    clReleaseMemObject(signal);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return 0;
}
