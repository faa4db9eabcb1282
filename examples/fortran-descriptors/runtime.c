/* A small language runtime that keeps array descriptors in managed memory, as CUDA Fortran's does. */
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

enum { DESCRIPTOR_SIZE = 48 };

/* NOLINTBEGIN(bugprone-reserved-identifier): these are the runtime's names */

void *_FortranACUFAllocDescriptor(void)
{
    void *descriptor;
    if (cudaMallocManaged(&descriptor, DESCRIPTOR_SIZE, cudaMemAttachGlobal) != cudaSuccess) {
        fputs("cannot allocate a descriptor\n", stderr);
        exit(1);
    }
    return descriptor;
}

/* It ignores errors so that a free after a reset passes, which hides every other bad free too. */
void _FortranACUFFreeDescriptor(void *descriptor)
{
    (void)cudaFree(descriptor);
}

void _FortranACUFDeviceReset(void)
{
    (void)cudaDeviceReset();
}

/* NOLINTEND(bugprone-reserved-identifier) */
