/* A round of ordinary work with each of NVIDIA's libraries, which forgets one release unless it is fixed. */
#include "scenario.h"

#include <cublasLt.h>
#include <cublas_v2.h>
#include <cudnn.h>
#include <cufft.h>
#include <curand.h>
#include <cusolverDn.h>
#include <cusparse.h>
#include <cutensor.h>
#include <nccl.h>

#define OK(call) CHECK((call) == 0)

enum { ROUNDS = 30, N = 16 };

static const float one = 1;
static void *a, *b, *c;

static void *workspace(size_t size)
{
    void *memory;
    CHECK(size < 1 << 30);
    OK(cudaMalloc(&memory, size));
    return memory;
}

static void cublas(void)
{
    cublasHandle_t handle;
    float in[4] = {1, 2, 3, 4};
    float out[2];
    OK(cublasCreate(&handle)); /* @cublas */
    OK(cublasSetVector(2, sizeof *in, in, 2, a, 1));
    OK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, N, N, N, &one, a, N, b, N, &one, c, N));
    OK(cublasGetVector(2, sizeof *out, a, 1, out, 1));
    CHECK(out[0] == 1 && out[1] == 3);
    if (fixed)
        OK(cublasDestroy(handle));
}

static void cublaslt(void)
{
    cublasLtHandle_t handle;
    cublasLtMatmulDesc_t product;
    cublasLtMatrixLayout_t layout;
    cublasLtMatmulPreference_t preference;
    cublasLtMatmulHeuristicResult_t best;
    int found = 0;
    OK(cublasLtCreate(&handle));
    OK(cublasLtMatmulDescCreate(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    OK(cublasLtMatrixLayoutCreate(&layout, CUDA_R_32F, N, N, N));
    OK(cublasLtMatmulPreferenceCreate(&preference)); /* @cublaslt */
    OK(cublasLtMatmulAlgoGetHeuristic(handle, product, layout, layout, layout, layout, preference, 1, &best,
                                      &found));
    CHECK(found == 1 && best.state == CUBLAS_STATUS_SUCCESS);
    OK(cublasLtMatmul(handle, product, &one, a, layout, b, layout, &one, c, layout, c, layout, &best.algo,
                      NULL, 0, 0));
    if (fixed)
        OK(cublasLtMatmulPreferenceDestroy(preference));
    OK(cublasLtMatrixLayoutDestroy(layout));
    OK(cublasLtMatmulDescDestroy(product));
    OK(cublasLtDestroy(handle));
}

static void cudnn(void)
{
    cudnnHandle_t handle;
    cudnnTensorDescriptor_t image;
    cudnnFilterDescriptor_t filter;
    cudnnConvolutionDescriptor_t convolution;
    cudnnConvolutionFwdAlgoPerf_t best;
    int found = 0;
    size_t size = SIZE_MAX;
    OK(cudnnCreate(&handle));
    OK(cudnnCreateTensorDescriptor(&image));
    OK(cudnnCreateFilterDescriptor(&filter)); /* @cudnn */
    OK(cudnnCreateConvolutionDescriptor(&convolution));
    OK(cudnnSetTensor4dDescriptor(image, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 1, 1, N, N));
    OK(cudnnSetFilter4dDescriptor(filter, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, 1, 1, 1, 1));
    OK(cudnnSetConvolution2dDescriptor(convolution, 0, 0, 1, 1, 1, 1, CUDNN_CONVOLUTION, CUDNN_DATA_FLOAT));
    OK(cudnnGetConvolutionForwardAlgorithm_v7(handle, image, filter, convolution, image, 1, &found, &best));
    CHECK(found == 1 && best.status == CUDNN_STATUS_SUCCESS);
    OK(cudnnGetConvolutionForwardWorkspaceSize(handle, image, filter, convolution, image, best.algo, &size));
    void *room = workspace(size);
    OK(cudnnConvolutionForward(handle, &one, image, a, filter, b, convolution, best.algo, room, size, &one,
                               image, c));
    OK(cudaFree(room));
    OK(cudnnDestroyConvolutionDescriptor(convolution));
    if (fixed)
        OK(cudnnDestroyFilterDescriptor(filter));
    OK(cudnnDestroyTensorDescriptor(image));
    OK(cudnnDestroy(handle));
}

static void cufft(void)
{
    cufftHandle plan;
    OK(cufftPlan1d(&plan, N, CUFFT_C2C, 1)); /* @cufft */
    OK(cufftExecC2C(plan, a, b, CUFFT_FORWARD));
    if (fixed)
        OK(cufftDestroy(plan));
}

static void cusparse(void)
{
    cusparseHandle_t handle;
    cusparseSpMatDescr_t matrix;
    cusparseDnVecDescr_t vector;
    size_t size = SIZE_MAX;
    OK(cusparseCreate(&handle));
    OK(cusparseCreateCoo(&matrix, N, N, 1, b, b, a, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                         CUDA_R_32F));
    OK(cusparseCreateDnVec(&vector, N, c, CUDA_R_32F)); /* @cusparse */
    OK(cusparseSpMV_bufferSize(handle, 0, &one, matrix, vector, &one, vector, CUDA_R_32F, 0, &size));
    void *room = workspace(size);
    OK(cusparseSpMV(handle, 0, &one, matrix, vector, &one, vector, CUDA_R_32F, 0, room));
    OK(cudaFree(room));
    if (fixed)
        OK(cusparseDestroyDnVec(vector));
    OK(cusparseDestroySpMat(matrix));
    OK(cusparseDestroy(handle));
}

static void cusolver(void)
{
    cusolverDnHandle_t handle;
    int count = -1;
    OK(cusolverDnCreate(&handle)); /* @cusolver */
    OK(cusolverDnSgetrf_bufferSize(handle, N, N, a, N, &count));
    void *room = workspace((size_t)count * sizeof(float));
    OK(cusolverDnSgetrf(handle, N, N, a, N, room, NULL, c));
    OK(cudaFree(room));
    if (fixed)
        OK(cusolverDnDestroy(handle));
}

static void curand(void)
{
    curandGenerator_t generator;
    OK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT)); /* @curand */
    OK(curandGenerateUniform(generator, a, N));
    if (fixed)
        OK(curandDestroyGenerator(generator));
}

static void cutensor(void)
{
    cutensorHandle_t handle;
    cutensorTensorDescriptor_t vector;
    cutensorOperationDescriptor_t copy;
    cutensorPlan_t plan;
    const int64_t extent = N;
    const int32_t mode = 'i';
    OK(cutensorCreate(&handle));
    OK(cutensorCreateTensorDescriptor(handle, &vector, 1, &extent, NULL, CUDA_R_32F, 256));
    OK(cutensorCreatePermutation(handle, &copy, vector, &mode, CUTENSOR_OP_IDENTITY, vector, &mode,
                                 CUTENSOR_COMPUTE_DESC_32F));
    OK(cutensorCreatePlan(handle, &plan, copy, NULL, 0)); /* @cutensor */
    OK(cutensorPermute(handle, plan, &one, a, c, 0));
    if (fixed)
        OK(cutensorDestroyPlan(plan));
    OK(cutensorDestroyOperationDescriptor(copy));
    OK(cutensorDestroyTensorDescriptor(vector));
    OK(cutensorDestroy(handle));
}

static void nccl(void)
{
    ncclComm_t ranks[64];
    int count;
    int answers[3];
    OK(cudaGetDeviceCount(&count));
    OK(ncclCommInitAll(ranks, count, NULL)); /* @nccl */
    ncclComm_t last = ranks[count - 1];
    OK(ncclCommCount(last, &answers[0]) || ncclCommUserRank(last, &answers[1]) ||
       ncclCommCuDevice(last, &answers[2]));
    CHECK(answers[0] == count && answers[1] == count - 1 && answers[2] == count - 1);
    OK(ncclGroupStart());
    for (int i = 0; i < count; i++)
        OK(ncclAllReduce(a, b, N, ncclFloat, ncclSum, ranks[i], 0));
    OK(ncclGroupEnd());
    for (int i = !fixed; i < count; i++)
        OK(ncclCommDestroy(ranks[i]));
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {{"cublas", cublas},     {"cublaslt", cublaslt},
                                                {"cudnn", cudnn},       {"cufft", cufft},
                                                {"cusparse", cusparse}, {"cusolver", cusolver},
                                                {"curand", curand},     {"cutensor", cutensor},
                                                {"nccl", nccl},         {NULL, NULL}};
    const struct scenario *scenario = choose_scenario(scenarios, count, arguments);
    OK(cudaMalloc(&a, 4096) || cudaMalloc(&b, 4096) || cudaMalloc(&c, 4096) || cudaMemset(b, 0, 4096));
    for (int i = 0; i < ROUNDS; i++)
        scenario->run();
    return cudaFree(a) || cudaFree(b) || cudaFree(c);
}
