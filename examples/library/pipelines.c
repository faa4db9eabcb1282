/*
 * A back end's usual reference bugs, made impossible. Kernels come from a cache, so a hit makes nothing and a
 * miss makes one. The latest event is kept in a slot, so storing the next releases it.
 */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <caulk/caulk.h>
#include <stdio.h>

CAULK_DEFINE_DESTROY(release_context, cl_context, clReleaseContext)
CAULK_DEFINE_DESTROY(release_queue, cl_command_queue, clReleaseCommandQueue)
CAULK_DEFINE_DESTROY(release_program, cl_program, clReleaseProgram)
CAULK_DEFINE_DESTROY(release_kernel, cl_kernel, clReleaseKernel)
CAULK_DEFINE_DESTROY(release_event, cl_event, clReleaseEvent)
CAULK_DEFINE_DESTROY(destroy_cache, struct caulk_cache *, caulk_cache_destroy)

static int kernels_made;

static int make_kernel(void *program, const void *name, size_t size, void **kernel)
{
    (void)size;
    cl_int status;
    *kernel = clCreateKernel(program, name, &status);
    kernels_made++;
    return status;
}

static bool run_graphs(cl_command_queue queue, struct caulk_cache *kernels)
{
    static const char names[][4] = {"add", "mul"};
    struct caulk_slot latest = {0};
    bool ok = true;
    for (int graph = 0; ok && graph < 40; graph++) {
        CAULK_SCOPE(scope);
        void *kernel = NULL;
        cl_event done = NULL;
        ok = caulk_cache_acquire(kernels, names[graph % 2], sizeof *names, &kernel) == 0;
        caulk_scope_own(&scope, kernel, caulk_destroy_loan, kernels);
        ok = ok &&
             clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, &done) == CL_SUCCESS;
        caulk_slot_store(&latest, done, release_event, NULL);
    }
    ok = ok && clWaitForEvents(1, &(cl_event){latest.handle}) == CL_SUCCESS;
    caulk_slot_clear(&latest);
    return ok;
}

int main(void)
{
    CAULK_SCOPE(scope);
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return 1;
    const char *source = "kernel void add() {} kernel void mul() {}";
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    caulk_scope_own(&scope, context, release_context, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    caulk_scope_own(&scope, queue, release_queue, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    caulk_scope_own(&scope, program, release_program, NULL);
    if (!queue || clBuildProgram(program, 0, NULL, NULL, NULL, NULL))
        return 1;

    struct caulk_cache *kernels = NULL;
    caulk_cache_create(&CAULK_SIZED(caulk_cache_options, .capacity = 8, .create = make_kernel,
                                    .destroy = release_kernel, .context = program),
                       &kernels);
    caulk_scope_own(&scope, kernels, destroy_cache, NULL);
    if (!kernels || !run_graphs(queue, kernels))
        return 1;
    printf("40 graphs took %d kernels\n", kernels_made);
    return 0;
}
