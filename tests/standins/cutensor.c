/* Stands in for cuTENSOR, which creates nothing without a device. A handle and a plan own device memory. */
#include "heap.h"

#include <cuda.h>
#include <cutensor.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

enum { HANDLE = 1, TENSOR, OPERATION, PREFERENCE, PLAN };

static cutensorStatus_t make(void *handle, int kind, size_t device_bytes)
{
    struct cell *cell = *(void **)handle = heap_take(kind, NO_HOME);
    if (device_bytes)
        cuMemAlloc((CUdeviceptr *)&cell->members[0], device_bytes);
    return CUTENSOR_STATUS_SUCCESS;
}

static cutensorStatus_t end(void *handle, int kind)
{
    if (heap_holds(handle, kind))
        cuMemFree((CUdeviceptr)((struct cell *)handle)->members[0]);
    return !handle || heap_give(handle, kind) ? CUTENSOR_STATUS_SUCCESS : CUTENSOR_STATUS_INVALID_VALUE;
}

cutensorStatus_t cutensorCreate(cutensorHandle_t *handle)
{
    return make(handle, HANDLE, 1 << 20);
}
cutensorStatus_t cutensorDestroy(cutensorHandle_t handle)
{
    return end(handle, HANDLE);
}

cutensorStatus_t cutensorCreateTensorDescriptor(cutensorHandle_t handle, cutensorTensorDescriptor_t *tensor,
                                                uint32_t modes, const int64_t extent[],
                                                const int64_t stride[], cudaDataType_t type,
                                                uint32_t alignment)
{
    return make(tensor, TENSOR, 0);
}
cutensorStatus_t cutensorDestroyTensorDescriptor(cutensorTensorDescriptor_t tensor)
{
    return end(tensor, TENSOR);
}

cutensorStatus_t cutensorCreatePermutation(cutensorHandle_t handle, cutensorOperationDescriptor_t *operation,
                                           cutensorTensorDescriptor_t from, const int32_t from_modes[],
                                           cutensorOperator_t unary, cutensorTensorDescriptor_t to,
                                           const int32_t to_modes[], cutensorComputeDescriptor_t compute)
{
    return make(operation, OPERATION, 0);
}
cutensorStatus_t cutensorDestroyOperationDescriptor(cutensorOperationDescriptor_t operation)
{
    return end(operation, OPERATION);
}

cutensorStatus_t cutensorCreatePlanPreference(cutensorHandle_t handle, cutensorPlanPreference_t *preference,
                                              cutensorAlgo_t algorithm, cutensorJitMode_t mode)
{
    return make(preference, PREFERENCE, 0);
}
cutensorStatus_t cutensorDestroyPlanPreference(cutensorPlanPreference_t preference)
{
    return end(preference, PREFERENCE);
}

cutensorStatus_t cutensorCreatePlan(cutensorHandle_t handle, cutensorPlan_t *plan,
                                    cutensorOperationDescriptor_t operation,
                                    cutensorPlanPreference_t preference, uint64_t workspace)
{
    return make(plan, PLAN, 256);
}
cutensorStatus_t cutensorDestroyPlan(cutensorPlan_t plan)
{
    return end(plan, PLAN);
}

cutensorStatus_t cutensorPlanGetAttribute(cutensorHandle_t handle, cutensorPlan_t plan,
                                          cutensorPlanAttribute_t attribute, void *value, size_t size)
{
    *(uint64_t *)value = 0;
    return heap_holds(plan, PLAN) ? CUTENSOR_STATUS_SUCCESS : CUTENSOR_STATUS_INVALID_VALUE;
}

const cutensorComputeDescriptor_t CUTENSOR_COMPUTE_DESC_32F; /* NOLINT(misc-misplaced-const) */

/* NOLINTEND(misc-unused-parameters) */
