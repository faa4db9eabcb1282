/* The part of CANN's interface that its stand-in has. */
#pragma once

#include "../../examples/cann-lists/acl.h"

#include <stdbool.h>
#include <stddef.h>

int InitHugeMemThreadLocal(void *unused, bool flag);
void ReleaseHugeMem(void *unused, bool flag);
void UnInitHugeMemThreadLocal(void *unused, bool flag);
int aclnnAddGetWorkspaceSize(const aclTensor *a, const aclTensor *b, const void *scale, aclTensor *sum,
                             uint64_t *size, void **executor);
int aclnnAdd(void *workspace, uint64_t size, void *executor, void *stream);
int aclSetAclOpExecutorRepeatable(void *executor);
int aclDestroyAclOpExecutor(void *executor);
int aclrtSetDevice(int32_t device);
int aclrtResetDevice(int32_t device);
int aclrtCreateContext(void **context, int32_t device);
int aclrtDestroyContext(void *context);
int aclrtGetCurrentContext(void **context);
int aclrtSetCurrentContext(void *context);
int aclrtCreateStream(void **stream);
int aclrtDestroyStream(void *stream);
int aclrtMalloc(void **memory, size_t size, int policy);
int aclrtFree(void *memory);
int aclrtMallocHost(void **memory, size_t size);
int aclrtFreeHost(void *memory);
int aclrtGetDeviceCount(uint32_t *count);
int aclrtGetDevice(int32_t *device);
int aclrtCreateEvent(void **event);
int aclrtRecordEvent(void *event, void *stream);
int aclrtQueryEventStatus(void *event, int *status);
int aclrtSynchronizeEvent(void *event);
int aclrtDestroyEvent(void *event);
int aclrtSynchronizeStream(void *stream);
void *aclCreateDataBuffer(void *data, size_t size);
int aclDestroyDataBuffer(const void *buffer);
void *aclmdlCreateDataset(void);
int aclmdlAddDatasetBuffer(void *dataset, void *buffer);
int aclmdlExecute(uint32_t model, const void *inputs, void *outputs);
int aclFinalize(void);
int aclmdlDestroyDataset(const void *dataset);
int aclmdlLoadFromFile(const char *path, uint32_t *model);
int aclmdlUnload(uint32_t model);
