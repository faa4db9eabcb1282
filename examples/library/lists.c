/* ../cann-lists with scopes: no path can skip a destroy, and a list takes its members over. */
#include "../cann-lists/acl.h"

#include <caulk/caulk.h>

CAULK_DEFINE_DESTROY(destroy_tensor, aclTensor *, aclDestroyTensor)
CAULK_DEFINE_DESTROY(destroy_list, aclTensorList *, aclDestroyTensorList)

/* These scopes stay below CAULK_SCOPE_INLINE handles, so owning one cannot fail. */
static aclTensor *new_tensor(struct caulk_scope *scope)
{
    static const int64_t dims[] = {8, 64};
    aclTensor *tensor = aclCreateTensor(dims, 2, 0, NULL, 0, 2, dims, 2, NULL);
    caulk_scope_own(scope, tensor, destroy_tensor, NULL);
    return tensor;
}

static bool attend(void)
{
    CAULK_SCOPE(scope);
    for (int keys_then_values = 0; keys_then_values < 2; keys_then_values++) {
        const aclTensor *member = new_tensor(&scope);
        aclTensorList *list = member ? aclCreateTensorList(&member, 1) : NULL;
        if (!list)
            return false;
        caulk_scope_own_container(&scope, list, destroy_list, NULL, &member, 1);
    }
    return true;
}

/* The mean and the deviation end here, and the result moves to the caller's scope. */
static bool normalise(struct caulk_scope *caller)
{
    CAULK_SCOPE(scope);
    aclTensor *mean = new_tensor(&scope);
    aclTensor *deviation = new_tensor(&scope);
    aclTensor *result = new_tensor(&scope);
    return mean && deviation && result && caulk_scope_move(&scope, result, caller) == 0;
}

int main(void)
{
    for (int token = 0; token < 50; token++) {
        CAULK_SCOPE(scope);
        aclTensor *factors = new_tensor(&scope);
        if (!factors || !attend() || !normalise(&scope))
            return 1;
    }
    return 0;
}
