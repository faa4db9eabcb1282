/*
 * Making a cuTENSOR plan takes an operation descriptor and a preference, and this destroys neither.
 * Compiled with -DFIXED it does, at once: a plan may outlive them.
 */
#include <cutensor.h>
#include <stdio.h>
#include <stdlib.h>

static cutensorHandle_t handle;

static void check(cutensorStatus_t status)
{
    if (status != CUTENSOR_STATUS_SUCCESS) {
        fprintf(stderr, "cuTENSOR error %d\n", status);
        exit(1);
    }
}

static cutensorPlan_t plan_transpose(cutensorTensorDescriptor_t t)
{
    const int32_t from[] = {'i', 'j'};
    const int32_t to[] = {'j', 'i'};
    cutensorComputeDescriptor_t f32 = CUTENSOR_COMPUTE_DESC_32F;
    cutensorOperationDescriptor_t op;
    cutensorPlanPreference_t pref;
    cutensorPlan_t plan;
    check(cutensorCreatePermutation(handle, &op, t, from, CUTENSOR_OP_IDENTITY, t, to, f32)); /* @op */
    check(cutensorCreatePlanPreference(handle, &pref, CUTENSOR_ALGO_DEFAULT, 0));             /* @pref */
    check(cutensorCreatePlan(handle, &plan, op, pref, 0));
#ifdef FIXED
    check(cutensorDestroyOperationDescriptor(op));
    check(cutensorDestroyPlanPreference(pref));
#endif
    return plan;
}

int main(void)
{
    const int64_t extent[] = {64, 64};
    cutensorTensorDescriptor_t tensor;
    check(cutensorCreate(&handle));
    check(cutensorCreateTensorDescriptor(handle, &tensor, 2, extent, NULL, CUDA_R_32F, 128));
    for (int i = 0; i < 40; i++) {
        uint64_t workspace;
        cutensorPlan_t plan = plan_transpose(tensor);
        check(cutensorPlanGetAttribute(handle, plan, CUTENSOR_PLAN_REQUIRED_WORKSPACE, &workspace, 8));
        check(cutensorDestroyPlan(plan));
    }
    check(cutensorDestroyTensorDescriptor(tensor));
    check(cutensorDestroy(handle));
    return 0;
}
