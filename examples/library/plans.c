/* ../cutensor-plans with a scope for what it takes to make a plan, and a cache for the plans. */
#include <caulk/caulk.h>
#include <cutensor.h>
#include <stdio.h>

CAULK_DEFINE_DESTROY(destroy_handle, cutensorHandle_t, cutensorDestroy)
CAULK_DEFINE_DESTROY(destroy_tensor, cutensorTensorDescriptor_t, cutensorDestroyTensorDescriptor)
CAULK_DEFINE_DESTROY(destroy_operation, cutensorOperationDescriptor_t, cutensorDestroyOperationDescriptor)
CAULK_DEFINE_DESTROY(destroy_preference, cutensorPlanPreference_t, cutensorDestroyPlanPreference)
CAULK_DEFINE_DESTROY(destroy_plan, cutensorPlan_t, cutensorDestroyPlan)
CAULK_DEFINE_DESTROY(destroy_cache, struct caulk_cache *, caulk_cache_destroy)

static int plan_transpose(void *handle, const void *extents, size_t size, void **made)
{
    (void)size;
    CAULK_SCOPE(scope);
    const int32_t from[] = {'i', 'j'};
    const int32_t to[] = {'j', 'i'};
    cutensorTensorDescriptor_t tensor;
    if (cutensorCreateTensorDescriptor(handle, &tensor, 2, extents, NULL, CUDA_R_32F, 128))
        return caulk_fail(CAULK_ERROR_BACKEND, "cannot describe the tensor");
    caulk_scope_own(&scope, tensor, destroy_tensor, NULL);

    cutensorOperationDescriptor_t operation;
    if (cutensorCreatePermutation(handle, &operation, tensor, from, CUTENSOR_OP_IDENTITY, tensor, to,
                                  CUTENSOR_COMPUTE_DESC_32F))
        return caulk_fail(CAULK_ERROR_BACKEND, "cannot describe the permutation");
    caulk_scope_own(&scope, operation, destroy_operation, NULL);

    cutensorPlanPreference_t preference;
    if (cutensorCreatePlanPreference(handle, &preference, CUTENSOR_ALGO_DEFAULT, 0))
        return caulk_fail(CAULK_ERROR_BACKEND, "cannot make a preference");
    caulk_scope_own(&scope, preference, destroy_preference, NULL);

    cutensorPlan_t plan;
    if (cutensorCreatePlan(handle, &plan, operation, preference, 0))
        return caulk_fail(CAULK_ERROR_BACKEND, "cannot make a plan");
    *made = plan;
    return 0;
}

int main(void)
{
    CAULK_SCOPE(scope);
    cutensorHandle_t handle;
    if (cutensorCreate(&handle))
        return 1;
    caulk_scope_own(&scope, handle, destroy_handle, NULL);
    struct caulk_cache *plans = NULL;
    int error = caulk_cache_create(&CAULK_SIZED(caulk_cache_options, .capacity = 4, .create = plan_transpose,
                                                .destroy = destroy_plan, .context = handle),
                                   &plans);
    caulk_scope_own(&scope, plans, destroy_cache, NULL);

    for (int i = 0; !error && i < 40; i++) {
        int64_t side = 64 + i / 4;
        const int64_t extents[] = {side, side};
        void *plan;
        uint64_t workspace;
        if ((error = caulk_cache_acquire(plans, extents, sizeof extents, &plan)))
            break;
        if (cutensorPlanGetAttribute(handle, plan, CUTENSOR_PLAN_REQUIRED_WORKSPACE, &workspace,
                                     sizeof workspace))
            error = caulk_fail(CAULK_ERROR_BACKEND, "cannot read the plan");
        caulk_cache_release(plans, plan);
    }
    if (error)
        fprintf(stderr, "%s\n", caulk_error_message());
    return error != 0;
}
