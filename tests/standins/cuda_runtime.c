/*
 * Stands in for cudart, which cannot start without the real driver's private tables. Like cudart it makes
 * one dlsym, fetches cuGetProcAddress through itself, and loads a library of kernels for its own use.
 */
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <stdlib.h>

#define INTERNAL static __attribute__((noinline))
#define DRIVER(name, version) ((__typeof__(&(name)))libcudart_static_find(#name, version))

static __typeof__(&cuGetProcAddress) find;
static int current;

INTERNAL void *libcudart_static_find(const char *name, int version)
{
    void *function = NULL;
    if (!find) {
        find = (__typeof__(find))dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress_v2");
        find("cuGetProcAddress", &function, 12000, 0, NULL);
        find = (__typeof__(find))function;
    }
    if (find(name, &function, version, 0, NULL) != CUDA_SUCCESS || !function)
        abort();
    return function;
}

INTERNAL void libcudart_static_start(void)
{
    static CUcontext contexts[2];
    static CUlibrary kernels;
    if (!contexts[current])
        DRIVER(cuDevicePrimaryCtxRetain, 7000)(&contexts[current], current);
    DRIVER(cuCtxSetCurrent, 4000)(contexts[current]);
    if (!kernels &&
        DRIVER(cuLibraryLoadData, 12000)(&kernels, "", NULL, NULL, 0, NULL, NULL, 0) != CUDA_SUCCESS)
        abort();
}

INTERNAL cudaError_t libcudart_static_allocate(void **memory, size_t size, unsigned managed)
{
    libcudart_static_start();
    CUdeviceptr address;
    CUresult result = managed ? DRIVER(cuMemAllocManaged, 6000)(&address, size, managed)
                              : DRIVER(cuMemAlloc, 3020)(&address, size);
    *memory = (void *)address;
    return (cudaError_t)result;
}

cudaError_t cudaSetDevice(int device)
{
    current = device;
    libcudart_static_start();
    return cudaSuccess;
}
cudaError_t cudaMalloc(void **memory, size_t size)
{
    return libcudart_static_allocate(memory, size, 0);
}
cudaError_t cudaMallocManaged(void **memory, size_t size, unsigned flags)
{
    return libcudart_static_allocate(memory, size, flags);
}
cudaError_t cudaFree(void *memory)
{
    libcudart_static_start();
    return (cudaError_t)DRIVER(cuMemFree, 3020)((CUdeviceptr)memory);
}
cudaError_t cudaDeviceSynchronize(void)
{
    return (cudaError_t)DRIVER(cuCtxSynchronize, 2000)();
}
cudaError_t cudaDeviceReset(void)
{
    return (cudaError_t)DRIVER(cuDevicePrimaryCtxReset, 7000)(current);
}
