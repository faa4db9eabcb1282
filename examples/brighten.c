/*
 * Brightens 500 frames with OpenCL. It leaks one event for each frame, and never releases its kernel.
 * Compiled with -DFIXED, it does neither.
 */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { FRAMES = 500, PIXELS = 4096 };

struct filter {
    cl_context context;
    cl_command_queue queue;
    cl_kernel kernel;
};

static void check(cl_int status, const char *what)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "brighten: cannot %s: OpenCL error %d\n", what, status);
        exit(1);
    }
}

static struct filter init_filter(void)
{
    const char *source = "kernel void brighten(global float *p) { p[get_global_id(0)] += 1; }";
    struct filter filter;
    cl_platform_id platform;
    cl_device_id device;
    cl_int status;
    check(clGetPlatformIDs(1, &platform, NULL), "find a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "find a device");
    filter.context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "create a context");
    filter.queue = clCreateCommandQueueWithProperties(filter.context, device, NULL, &status);
    check(status, "create a queue");
    cl_program program = clCreateProgramWithSource(filter.context, 1, &source, NULL, &status);
    check(clBuildProgram(program, 1, &device, NULL, NULL, NULL), "build the kernel");
    filter.kernel = clCreateKernel(program, "brighten", &status);
    check(status, "create the kernel");
    clReleaseProgram(program);
    return filter;
}

static void run_filter(cl_command_queue queue, cl_kernel kernel)
{
    size_t size = PIXELS;
    cl_event done = NULL;
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, &done);
    check(clWaitForEvents(1, &done), "run the kernel");
#ifdef FIXED
    clReleaseEvent(done);
#endif
}

int main(void)
{
    static float pixels[PIXELS];
    struct filter filter = init_filter();
    cl_mem image = clCreateBuffer(filter.context, CL_MEM_COPY_HOST_PTR, sizeof pixels, pixels, NULL);
    check(clSetKernelArg(filter.kernel, 0, sizeof(cl_mem), &image), "pass the image");
    for (int frame = 0; frame < FRAMES; frame++)
        run_filter(filter.queue, filter.kernel);
    check(clEnqueueReadBuffer(filter.queue, image, CL_TRUE, 0, sizeof pixels, pixels, 0, NULL, NULL),
          "read the image");
    printf("brightened %.0f frames\n", pixels[0]);

    clReleaseMemObject(image);
#ifdef FIXED
    clReleaseKernel(filter.kernel);
#endif
    clReleaseCommandQueue(filter.queue);
    clReleaseContext(filter.context);
    return 0;
}
