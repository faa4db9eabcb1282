/* Its own functions mention the runtime's by name, as checks and logs do. Usage: dry_stripped [fixed] */
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

#define OWN __attribute__((noinline)) static

OWN void check(cudaError_t status, const char *name)
{
    if (status != cudaSuccess) {
        puts(name);
        exit(1);
    }
}

OWN void *allocate(size_t size)
{
    void *memory = NULL;
    check(cudaMalloc(&memory, size), "cudaMalloc");
    return memory;
}

OWN void release(void *memory)
{
    check(cudaFree(memory), "cudaFree");
}

#ifdef AMBIGUOUS
OWN void prepare(void)
{
    check(cudaGetLastError(), "cudaMemcpy_ptds");
}
#endif

int main(int argc, char **argv)
{
    (void)argv;
#ifdef AMBIGUOUS
    prepare();
#endif
    for (int i = 0; i < 30; i++) {
        void *memory = allocate(1 << 20);
        if (argc > 1)
            release(memory);
    }
    return 0;
}
