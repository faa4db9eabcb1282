/* Uploads 400 tiles and reads back those that are not blank. docs/tutorial.md finds its two bugs. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>

enum { TILES = 400, TILE_BYTES = 65536 };

static int process_tile(cl_context context, cl_command_queue queue, int number)
{
    static char pixels[TILE_BYTES];
    pixels[0] = (char)(number % 4);
    cl_mem tile = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, TILE_BYTES, pixels, NULL);
    if (pixels[0] == 0) {
        return 0; /* blank */
    }
    clEnqueueReadBuffer(queue, tile, CL_TRUE, 0, TILE_BYTES, pixels, 0, NULL, NULL);
    clReleaseMemObject(tile);
    return 1;
}

int main(void)
{
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) {
        fputs("tiles: there is no OpenCL device\n", stderr);
        return 1;
    }
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    int processed = 0;
    for (int number = 0; number < TILES; number++)
        processed += process_tile(context, queue, number);
    printf("processed %d tiles\n", processed);
    clReleaseContext(context);
    return 0;
}
