/* Leaks of OpenCL objects on PoCL, each with a fixed form. */
#include "pocl.h"
#include "scenario.h"

#include <semaphore.h>

enum { ROUNDS = 30, SIZE = 4096 };

static cl_mem new_buffer(void)
{
    return clCreateBuffer(context, CL_MEM_READ_WRITE, SIZE, NULL, NULL);
}

static NOINLINE void upload(void)
{
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, SIZE, NULL, NULL); /* @upload */
    if (fixed)
        clReleaseMemObject(buffer);
}

static void buffers(void)
{
    for (int i = 0; i < ROUNDS; i++)
        upload(); /* @buffers */
}

static void events(void)
{
    static char host[SIZE];
    cl_mem buffer = new_buffer();
    for (int i = 0; i < ROUNDS; i++) {
        cl_event done;
        clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, SIZE, host, 0, NULL, NULL);
        clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, SIZE, host, 0, NULL, &done); /* @events */
        if (fixed)
            clReleaseEvent(done);
    }
    clReleaseMemObject(buffer);
}

static void mapping(void)
{
    cl_mem buffer = new_buffer();
    for (int i = 0; i < ROUNDS; i++) {
        cl_event e;
        void *at = clEnqueueMapBuffer(queue, buffer, 1, CL_MAP_READ, 0, 8, 0, NULL, &e, NULL); /* @mapping */
        clEnqueueUnmapMemObject(queue, buffer, at, 0, NULL, NULL);
        if (fixed)
            clReleaseEvent(e);
    }
    clReleaseMemObject(buffer);
}

static void kernel_array(void)
{
    const char *source = "kernel void a(global int *p) { *p = 1; } kernel void b(global int *p) { *p = 2; }";
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL) == CL_SUCCESS);
    for (int i = 0; i < ROUNDS; i++) {
        /* Only two are written, and nobody asks how many. */
        cl_kernel kernels[4] = {NULL, NULL, (cl_kernel)&source, (cl_kernel)&program};
        CHECK(clCreateKernelsInProgram(program, 4, kernels, NULL) == CL_SUCCESS); /* @kernel_array */
        clReleaseKernel(kernels[0]);
        if (fixed)
            clReleaseKernel(kernels[1]);
    }
    clReleaseProgram(program);
}

static void free_each(cl_command_queue from, cl_uint count, void *pointers[], void *data)
{
    (void)from;
    (void)data;
    for (cl_uint i = 0; i < count; i++)
        clSVMFree(context, pointers[i]);
}

static void svm(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        void *pointers[4];
        for (int j = 0; j < 4; j++)
            pointers[j] = clSVMAlloc(context, CL_MEM_READ_WRITE, SIZE, 0); /* @svm */
        clSVMFree(context, pointers[0]);
        CHECK(clEnqueueSVMFree(queue, 1, &pointers[1], free_each, NULL, 0, NULL, NULL) == CL_SUCCESS);
        CHECK(clEnqueueSVMFree(queue, fixed ? 2 : 1, &pointers[2], NULL, NULL, 0, NULL, NULL) == CL_SUCCESS);
        clFinish(queue);
    }
}

static void sub_device(void)
{
    cl_device_partition_property equally[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
    cl_device_id parts[1024];
    cl_uint count;
    clRetainDevice(cl_device);
    CHECK(clCreateSubDevices(cl_device, equally, 1024, parts, &count) == CL_SUCCESS); /* @sub_device */
    for (cl_uint i = fixed ? 0 : 1; i < count; i++)
        clReleaseDevice(parts[i]);
}

static void extension(void)
{
    clCreateCommandBufferKHR_fn create =
        (clCreateCommandBufferKHR_fn)clGetExtensionFunctionAddressForPlatform(platform,
                                                                              "clCreateCommandBufferKHR");
    clReleaseCommandBufferKHR_fn release =
        (clReleaseCommandBufferKHR_fn)clGetExtensionFunctionAddressForPlatform(platform,
                                                                               "clReleaseCommandBufferKHR");
    CHECK(create && release &&
          !clGetExtensionFunctionAddressForPlatform(platform, "clCreateAcceleratorINTEL"));
    for (int i = 0; i < ROUNDS; i++) {
        cl_command_buffer_khr commands = create(1, &queue, NULL, NULL); /* @extension */
        if (fixed)
            release(commands);
    }
}

static NOINLINE void borrow(cl_mem buffer)
{
    clRetainMemObject(buffer);
    clReleaseMemObject(buffer);
}

static NOINLINE void stash(cl_mem buffer)
{
    CHECK(clRetainMemObject(buffer) == CL_SUCCESS); /* @stash */
}

static void retain(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, SIZE, NULL, NULL); /* @retain */
        borrow(buffer);
        if (!fixed)
            stash(buffer);
        borrow(buffer);
        clReleaseMemObject(buffer);
    }
}

/* The queue keeps its context alive after the program's last reference has gone. */
static void borrowed(void)
{
    cl_context other = clCreateContext(NULL, 1, &cl_device, NULL, NULL, NULL);
    cl_command_queue holder = clCreateCommandQueueWithProperties(other, cl_device, NULL, NULL);
    clReleaseContext(other);
    clGetCommandQueueInfo(holder, CL_QUEUE_CONTEXT, sizeof(cl_context), &other, NULL);
    clRetainContext(other); /* @borrowed */
    if (fixed)
        clReleaseContext(other);
    clReleaseCommandQueue(holder);
}

static sem_t called;

static void release_when_done(cl_event event, cl_int status, void *buffer)
{
    (void)event;
    (void)status;
    if (fixed)
        clReleaseMemObject(buffer);
    sem_post(&called);
}

static void callback(void)
{
    sem_init(&called, 0, 0);
    for (int i = 0; i < ROUNDS; i++) {
        cl_event event;
        cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, SIZE, NULL, NULL); /* @callback */
        /* One kind runs on the driver's thread, and the other inside this thread's call. */
        if (i % 2)
            clEnqueueMarkerWithWaitList(queue, 0, NULL, &event);
        else
            event = clCreateUserEvent(context, NULL);
        clSetEventCallback(event, CL_COMPLETE, release_when_done, buffer);
        CHECK((i % 2 ? clFinish(queue) : clSetUserEventStatus(event, CL_COMPLETE)) == CL_SUCCESS);
        sem_wait(&called);
        clReleaseEvent(event);
    }
}

static void failures(void)
{
    cl_event junk = (cl_event)&context;
    CHECK(!clCreateBuffer(context, CL_MEM_READ_WRITE, 0, NULL, NULL));
    CHECK(clEnqueueMarkerWithWaitList(queue, 1, NULL, &junk) != CL_SUCCESS);
    CHECK(clReleaseMemObject(NULL) != CL_SUCCESS && clRetainEvent(NULL) != CL_SUCCESS);
}

/* PoCL returns a context that is none. The fault is to forget the one that a program falls back on. */
static void fallback(void)
{
    cl_int status = CL_DEVICE_NOT_FOUND;
    for (int i = 0; i < ROUNDS; i++)
        clCreateContextFromType(NULL, CL_DEVICE_TYPE_ACCELERATOR, NULL, NULL, i % 2 ? &status : NULL);
    CHECK(status == CL_DEVICE_NOT_FOUND);
    cl_context other = clCreateContextFromType(NULL, CL_DEVICE_TYPE_CPU, NULL, NULL, &status); /* @fallback */
    CHECK(status == CL_SUCCESS);
    if (fixed)
        clReleaseContext(other);
}

/* PoCL links a kernel by running ld. */
static void launch(void)
{
    const char *source = "kernel void nothing(void) {}";
    size_t size = 1;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL) == CL_SUCCESS);
    cl_kernel kernel = clCreateKernel(program, "nothing", NULL);
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, NULL) == CL_SUCCESS);
    clFinish(queue);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {{"buffers", buffers},
                                                {"events", events},
                                                {"mapping", mapping},
                                                {"kernel_array", kernel_array},
                                                {"svm", svm},
                                                {"sub_device", sub_device},
                                                {"extension", extension},
                                                {"retain", retain},
                                                {"borrowed", borrowed},
                                                {"callback", callback},
                                                {"failures", failures},
                                                {"fallback", fallback},
                                                {"launch", launch},
                                                {NULL, NULL}};
    pocl_open();
    choose_scenario(scenarios, count, arguments)->run();
    pocl_close();
    return 0;
}
