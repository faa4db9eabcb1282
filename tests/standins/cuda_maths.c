/* Stands in for the little of cuBLAS and cuSPARSE that needs a device. It computes nothing. */
#include "heap.h"

#include <cublas_v2.h>
#include <cusparse.h>

enum { BLAS = 1 };

cublasStatus_t cublasCreate(cublasHandle_t *handle)
{
    *handle = heap_take(BLAS, NO_HOME);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle)
{
    return heap_give(handle, BLAS) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream)
{
    ((struct cell *)handle)->members[0] = stream;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSscal(cublasHandle_t handle, int count, const float *factor, float *values, int stride)
{
    (void)count, (void)factor, (void)values, (void)stride;
    return heap_holds(handle, BLAS) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

cusparseStatus_t cusparseSpMV(cusparseHandle_t handle, cusparseOperation_t operation, const void *alpha,
                              cusparseConstSpMatDescr_t matrix, cusparseConstDnVecDescr_t x, const void *beta,
                              cusparseDnVecDescr_t y, cudaDataType type, cusparseSpMVAlg_t algorithm,
                              void *buffer)
{
    (void)handle, (void)operation, (void)alpha, (void)beta, (void)type, (void)algorithm, (void)buffer;
    return matrix && x && y ? CUSPARSE_STATUS_SUCCESS : CUSPARSE_STATUS_INVALID_VALUE;
}
