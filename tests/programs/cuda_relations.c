/* What CUDA's handles need of each other, and what they keep allocated. cuSPARSE's descriptors are real. */
#include "scenario.h"

#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <cusparse.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

enum { ROUNDS = 30, SIZE = 4096 };

static const float one = 1;
static const char *choice = "";

static void *allocate(void)
{
    void *memory;
    CHECK(cudaMalloc(&memory, SIZE) == cudaSuccess);
    return memory;
}

static void descriptor(void)
{
    void *arrays[] = {allocate(), allocate(), allocate(), allocate(), allocate()};
    cusparseSpMatDescr_t matrix;
    cusparseDnVecDescr_t vector;
    CHECK(!cusparseCreateCsr(&matrix, 4, 4, 4, arrays[0], arrays[1], arrays[2], CUSPARSE_INDEX_32I,
                             CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
    CHECK(!cusparseCreateDnVec(&vector, 4, arrays[3], CUDA_R_32F));
    cudaFree(arrays[1]); /* @descriptor */
    bool comes_again = strcmp(choice, "same_address") == 0;
    arrays[1] = comes_again ? allocate() : NULL;
    if (fixed && !comes_again)
        cusparseCsrSetPointers(matrix, arrays[0], arrays[4], arrays[2]);
    cusparseSpMV(NULL, 0, &one, matrix, vector, &one, vector, CUDA_R_32F, 0, NULL); /* @multiply */
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        cudaFree(arrays[i]);
    cusparseDestroySpMat(matrix);
    cusparseDestroyDnVec(vector);
}

static void stream(void)
{
    cublasHandle_t handle;
    CUstream own;
    cublasCreate(&handle);
    cuStreamCreate(&own, 0);
    cublasSetStream(handle, own);
    cuStreamDestroy(own); /* @stream */
    if (fixed)
        cublasSetStream(handle, NULL);
    cublasSscal(handle, 0, &one, NULL, 1); /* @scale */
    cublasDestroy(handle);
}

static void graph(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        CUgraph plan;
        CUgraphExec ready;
        CUdeviceptr memory;
        cuStreamBeginCapture(NULL, CU_STREAM_CAPTURE_MODE_GLOBAL);
        cuMemAllocAsync(&memory, SIZE, NULL); /* @graph */
        if (strcmp(choice, "own_node") == 0)
            cuMemFreeAsync(memory, NULL);
        cuStreamEndCapture(NULL, &plan);
        cuGraphInstantiateWithFlags(&ready, plan, 0);
        cuGraphDestroy(plan);
        for (int run = 0; strcmp(choice, "never_run") != 0 && run < 2; run++) {
            cuGraphLaunch(ready, NULL);
            if (strcmp(choice, "after_each_run") == 0)
                cuMemFreeAsync(memory, NULL);
        }
        cuGraphExecDestroy(ready);
    }
}

static void exported(void)
{
    const CUmemAllocationHandleType as_descriptor = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
    int descriptors[ROUNDS];
    for (int i = 0; i < ROUNDS; i++) {
        CUmemGenericAllocationHandle memory;
        CUexternalMemory imported;
        cuMemCreate(&memory, 2 << 20, NULL, 0);
        cuMemExportToShareableHandle(&descriptors[i], memory, as_descriptor, 0); /* @exported */
        cuMemRelease(memory);
        if (strcmp(choice, "imported") == 0) {
            cuImportExternalMemory(&imported, &(CUDA_EXTERNAL_MEMORY_HANDLE_DESC){
                                                  .type = CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD,
                                                  .handle.fd = descriptors[i]});
            cuDestroyExternalMemory(imported);
        } else if (strcmp(choice, "closed") == 0 || strcmp(choice, "number_reused") == 0) {
            close(descriptors[i]);
        }
        if (strcmp(choice, "number_reused") == 0)
            CHECK(open("/dev/null", O_RDONLY) == descriptors[i]);
    }
    for (int i = 0; strcmp(choice, "closed_at_last") == 0 && i < ROUNDS; i++)
        close(descriptors[i]);
}

static void *clean_up(void *memory)
{
    cudaSetDevice(1);
    cudaFree(memory);
    if (!fixed)
        cudaSetDevice(0); /* @stray */
    return NULL;
}

static void stray(void)
{
    pthread_t thread;
    if (strcmp(choice, "both_used") == 0)
        cudaFree(allocate());
    cudaSetDevice(1);
    pthread_create(&thread, NULL, clean_up, allocate());
    pthread_join(thread, NULL);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {{"descriptor", descriptor}, {"stream", stream},
                                                {"graph", graph},           {"exported", exported},
                                                {"stray", stray},           {NULL, NULL}};
    choice = count > 3 ? arguments[3] : "";
    choose_scenario(scenarios, count, arguments)->run();
    return 0;
}
