/* The few declarations of CANN that lists.c needs. CANN's own descriptor header is not C. */
#pragma once

#include <stdint.h>

typedef struct aclTensor aclTensor;
typedef struct aclTensorList aclTensorList;

aclTensor *aclCreateTensor(const int64_t *dims, uint64_t rank, int type, const int64_t *strides,
                           int64_t offset, int format, const int64_t *storage_dims, uint64_t storage_rank,
                           void *data);
int aclDestroyTensor(const aclTensor *tensor);
aclTensorList *aclCreateTensorList(const aclTensor *const *members, uint64_t count);
int aclDestroyTensorList(const aclTensorList *list);
