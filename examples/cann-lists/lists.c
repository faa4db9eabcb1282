/*
 * Three ways to leak CANN's descriptors for each token, as an attention layer once did. Host memory rises
 * and the device shows nothing. Run as "lists fixed", it has none of them.
 */
#include "acl.h"

#include <string.h>

enum { TOKENS = 50 };

static int fixed;
static const int64_t dims[] = {8, 64};

#define NEW_TENSOR() aclCreateTensor(dims, 2, 0, NULL, 0, 2, dims, 2, NULL)

/* A list destroys its members, so the cure is to destroy the list instead of them. */
static void attend(void)
{
    const aclTensor *key = NEW_TENSOR();
    const aclTensor *value = NEW_TENSOR();
    aclTensorList *keys = aclCreateTensorList(&key, 1);     /* @keys */
    aclTensorList *values = aclCreateTensorList(&value, 1); /* @values */
    if (fixed) {
        aclDestroyTensorList(keys);
        aclDestroyTensorList(values);
    } else {
        aclDestroyTensor(key);
        aclDestroyTensor(value);
    }
}

/* Always created, but released only under a condition. */
static void rotate(int has_factors)
{
    aclTensor *factors = NEW_TENSOR(); /* @factors */
    if (has_factors || fixed)
        aclDestroyTensor(factors);
}

/* Two are left out of the clean-up. */
static void normalise(void)
{
    aclTensor *input = NEW_TENSOR();
    aclTensor *mean = NEW_TENSOR();      /* @mean */
    aclTensor *deviation = NEW_TENSOR(); /* @deviation */
    aclDestroyTensor(input);
    if (fixed) {
        aclDestroyTensor(mean);
        aclDestroyTensor(deviation);
    }
}

int main(int count, char **arguments)
{
    fixed = count > 1 && strcmp(arguments[1], "fixed") == 0;
    for (int token = 0; token < TOKENS; token++) {
        attend();
        rotate(0);
        normalise();
    }
    return 0;
}
