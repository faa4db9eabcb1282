/* Stands in for CANN. Linked with -Bsymbolic, a list's destroys of its members cannot be seen. */
#include "cann.h"

#include "heap.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

enum { TENSOR = 1, LIST, EXECUTOR, REPEATABLE, CONTEXT, STREAM, MEMORY, BUFFER, DATASET, PINNED, EVENT };
enum { ARENA = -2, INVALID = 100000, NO_CONTEXT = 107002, OTHER_CONTEXT = 107003, OUT_OF_MEMORY = 207001 };

static bool in_arena;
static char default_contexts[2];
static int holds[2];
static void *current;
static uint32_t models;

static int make(void **handle, int kind, long home)
{
    *handle = heap_take(kind, home);
    return 0;
}
static int end(const void *handle, int kind)
{
    return heap_give(handle, kind) ? 0 : INVALID;
}

aclTensor *aclCreateTensor(const int64_t *dims, uint64_t rank, int type, const int64_t *strides,
                           int64_t offset, int format, const int64_t *storage_dims, uint64_t storage_rank,
                           void *data)
{
    return storage_rank == rank && (dims || !rank) ? heap_take(TENSOR, in_arena ? ARENA : NO_HOME) : NULL;
}

/* The descriptors' destroys never fail. */
int aclDestroyTensor(const aclTensor *tensor)
{
    heap_give(tensor, TENSOR);
    return 0;
}

aclTensorList *aclCreateTensorList(const aclTensor *const *members, uint64_t count)
{
    struct cell *list = heap_take(LIST, in_arena ? ARENA : NO_HOME);
    for (; members && list->member_count < count; list->member_count++)
        list->members[list->member_count] = (void *)members[list->member_count];
    return (aclTensorList *)list;
}

int aclDestroyTensorList(const aclTensorList *list)
{
    const struct cell *cell = (const struct cell *)list;
    for (size_t i = 0; list && i < cell->member_count; i++)
        aclDestroyTensor(cell->members[i]);
    heap_give(list, LIST);
    return 0;
}

int InitHugeMemThreadLocal(void *unused, bool flag)
{
    in_arena = true;
    return 0;
}
void ReleaseHugeMem(void *unused, bool flag)
{
    heap_end_home(ARENA);
}
void UnInitHugeMemThreadLocal(void *unused, bool flag)
{
    in_arena = false;
}

int aclnnAddGetWorkspaceSize(const aclTensor *a, const aclTensor *b, const void *scale, aclTensor *sum,
                             uint64_t *size, void **executor)
{
    (void)a, (void)b, (void)scale, (void)sum;
    *size = 0;
    return make(executor, EXECUTOR, NO_HOME);
}
int aclnnAdd(void *workspace, uint64_t size, void *executor, void *stream)
{
    (void)workspace, (void)size, (void)stream;
    heap_give(executor, EXECUTOR);
    return 0;
}
int aclSetAclOpExecutorRepeatable(void *executor)
{
    ((struct cell *)executor)->kind = REPEATABLE;
    return 0;
}
int aclDestroyAclOpExecutor(void *executor)
{
    return heap_give(executor, EXECUTOR) ? 0 : end(executor, REPEATABLE);
}

int aclrtSetDevice(int32_t device)
{
    holds[device]++;
    current = &default_contexts[device];
    return 0;
}

int aclrtResetDevice(int32_t device)
{
    if (!holds[device])
        return INVALID;
    if (--holds[device] == 0)
        heap_end_home((long)&default_contexts[device]);
    return 0;
}

int aclrtCreateContext(void **context, int32_t device)
{
    current = *context = heap_take(CONTEXT, NO_HOME);
    if (current)
        ((struct cell *)current)->members[0] = &default_contexts[device];
    return 0;
}
int aclrtDestroyContext(void *context)
{
    heap_end_home((long)context);
    return end(context, CONTEXT);
}
int aclrtGetCurrentContext(void **context)
{
    *context = current;
    return 0;
}
int aclrtSetCurrentContext(void *context)
{
    current = context;
    return 0;
}
int aclrtCreateStream(void **stream)
{
    return make(stream, STREAM, (long)current);
}

int aclrtDestroyStream(void *stream)
{
    return heap_holds(stream, STREAM) && ((struct cell *)stream)->home != (long)current ? OTHER_CONTEXT
                                                                                        : end(stream, STREAM);
}

int aclrtMalloc(void **memory, size_t size, int policy)
{
    return size >> 44 ? OUT_OF_MEMORY : size ? make(memory, MEMORY, NO_HOME) : INVALID;
}
int aclrtFree(void *memory)
{
    return end(memory, MEMORY);
}
int aclrtMallocHost(void **memory, size_t size)
{
    return size ? make(memory, PINNED, NO_HOME) : INVALID;
}
int aclrtFreeHost(void *memory)
{
    return end(memory, PINNED);
}
int aclrtGetDeviceCount(uint32_t *count)
{
    *count = 2;
    return 0;
}
int aclrtGetDevice(int32_t *device)
{
    const void *context = heap_holds(current, CONTEXT) ? ((struct cell *)current)->members[0] : current;
    *device = context == &default_contexts[1];
    return context ? 0 : NO_CONTEXT;
}

/* An event's member is the stream that it waits for. A stream's work ends only when something waits for it.
 */
int aclrtCreateEvent(void **event)
{
    return make(event, EVENT, NO_HOME);
}
int aclrtRecordEvent(void *event, void *stream)
{
    if (stream && ((struct cell *)stream)->home != (long)current)
        return OTHER_CONTEXT;
    ((struct cell *)event)->members[0] = stream;
    return 0;
}
int aclrtQueryEventStatus(void *event, int *status)
{
    *status = !((struct cell *)event)->members[0];
    return 0;
}
int aclrtSynchronizeEvent(void *event)
{
    ((struct cell *)event)->members[0] = NULL;
    return 0;
}
int aclrtDestroyEvent(void *event)
{
    return end(event, EVENT);
}
int aclrtSynchronizeStream(void *stream)
{
    for (size_t i = 0; i < cells_used; i++)
        if (heap[i].kind == EVENT && heap[i].members[0] == stream)
            heap[i].members[0] = NULL;
    return 0;
}

void *aclCreateDataBuffer(void *data, size_t size)
{
    return heap_take(BUFFER, NO_HOME);
}
int aclDestroyDataBuffer(const void *buffer)
{
    return end(buffer, BUFFER);
}
int aclmdlExecute(uint32_t model, const void *inputs, void *outputs)
{
    return inputs && outputs ? 0 : INVALID;
}
int aclFinalize(void)
{
    return 0;
}
void *aclmdlCreateDataset(void)
{
    return heap_take(DATASET, NO_HOME);
}
int aclmdlAddDatasetBuffer(void *dataset, void *buffer)
{
    return 0;
}
int aclmdlDestroyDataset(const void *dataset)
{
    return end(dataset, DATASET);
}
int aclmdlLoadFromFile(const char *path, uint32_t *model)
{
    *model = models++;
    return 0;
}
int aclmdlUnload(uint32_t model)
{
    return model < models ? 0 : INVALID;
}

/* NOLINTEND(misc-unused-parameters) */
