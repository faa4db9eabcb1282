#include "allocator/device.h"

#include "checker.h"

int caulki_device_init(struct device *device, const struct settings *settings, int number)
{
    *device = (struct device){.settings = settings, .number = number};
    caulki_ledger_init(&device->ledger, number);
    caulki_source_init(&device->source, settings);
    return caulki_lock_init(&device->lock) ? 0 : FAIL_HOST_MEMORY("a lock");
}

/* The caching pool always leaves a message, which spares the fast path a thread-local access. */
static void before_pool_call(const struct device *device)
{
    if (UNLIKELY(device->settings->options.pool))
        caulki_forget_message();
}

static SLOW_PATH void make_pool(struct device *device)
{
    const struct caulk_pool *pool = &device->settings->pool;
    before_pool_call(device);
    int result = pool->create(pool->context, &device->source.calls, device->number, &device->pool);
    device->has_pool = result == 0;
    if (result && !device->warned_of_no_pool) {
        device->warned_of_no_pool = true;
        caulki_callback_failed(result, "the pool's create");
        caulki_log(device->settings, CAULK_LOG_WARNING,
                   "device %d has no pool, so the back end serves directly: %s", device->number,
                   caulk_error_message());
    }
}

static int take_memory(struct device *device, const struct caulk_request *request, struct record *record)
{
    const struct caulk_pool *pool = &device->settings->pool;
    if (UNLIKELY(!device->has_pool && pool->create))
        make_pool(device);
    if (!device->has_pool) {
        record->origin = FROM_BACKEND;
        record->memory = (struct caulk_block){.size = request->size};
        return device->source.calls.allocate(&device->source, device->number, request->memory,
                                             &record->memory);
    }
    record->origin = FROM_POOL;
    record->memory = (struct caulk_block){0};
    before_pool_call(device);
    int result = pool->allocate(device->pool, request, &record->memory);
    if (UNLIKELY(result))
        return caulki_callback_failed(result, "the pool's allocate");
    if (UNLIKELY(record->memory.size < request->size)) {
        pool->free(device->pool, request->memory, request->stream, &record->memory);
        return FAIL(CAULK_ERROR_BACKEND, "the pool gave %zu bytes for a request of %zu", record->memory.size,
                    request->size);
    }
    return 0;
}

static SLOW_PATH int trim_pool(struct device *device)
{
    if (!device->has_pool || !device->settings->pool.trim)
        return 0;
    before_pool_call(device);
    int result = device->settings->pool.trim(device->pool);
    return result ? caulki_callback_failed(result, "the pool's trim") : 0;
}

int caulki_device_trim(struct device *device)
{
    TELL_CHECKER(enter_pool());
    int error = trim_pool(device);
    TELL_CHECKER(leave_pool());
    return error;
}

static SLOW_PATH int trim_and_retry(struct device *device, const struct caulk_request *request,
                                    struct record *record)
{
    trim_pool(device); /* if it fails, what it did free may still be enough */
    return take_memory(device, request, record);
}

int caulki_device_allocate(struct device *device, const struct caulk_request *request, const char *key,
                           struct record **record)
{
    int error = caulki_ledger_prepare(&device->ledger, request, key, record);
    if (UNLIKELY(error))
        return error;
    TELL_CHECKER(enter_pool());
    error = take_memory(device, request, *record);
    if (UNLIKELY(error == CAULK_ERROR_OUT_OF_MEMORY && device->has_pool))
        error = trim_and_retry(device, request, *record);
    TELL_CHECKER(leave_pool());
    /* A pool may have learnt of the loss from a fence, and then gone on to hand out cached memory. */
    if (UNLIKELY(!error && device->source.lost))
        error = FAIL(CAULK_ERROR_DEVICE_LOST, "device %d is lost", device->number);
    if (UNLIKELY(error)) {
        caulki_ledger_abandon(*record);
        return error;
    }
    caulki_ledger_commit(&device->ledger, *record);
    TELL_CHECKER(allocated(device->settings, (*record)->id, request->size, (int)request->memory,
                           request->purpose, key));
    return 0;
}

/* vkFreeMemory and aclrtFree do not wait for queued work. */
static SLOW_PATH int wait_for_stream(struct device *device, void *stream)
{
    const struct caulk_backend *source = &device->source.calls;
    void *fence;
    int error = source->record_fence(source->context, device->number, stream, &fence);
    if (error)
        return error;
    error = source->poll_fence(source->context, device->number, fence, true);
    source->destroy_fence(source->context, device->number, fence);
    return error;
}

static int return_memory(struct device *device, const struct record *record)
{
    if (record->origin == FROM_POOL) {
        before_pool_call(device);
        int result = device->settings->pool.free(device->pool, record->kind, record->stream, &record->memory);
        return UNLIKELY(result) ? caulki_callback_failed(result, "the pool's free") : 0;
    }
    if (record->origin == DEAD)
        return 0;
    int error = wait_for_stream(device, record->stream);
    return error ? error : device_free_directly(device, record);
}

int caulki_device_release(struct device *device, struct record *record)
{
    uintptr_t id = record->id;
    if (record->references > 1) {
        record->references--;
    } else {
        TELL_CHECKER(enter_pool());
        int error = return_memory(device, record);
        TELL_CHECKER(leave_pool());
        if (UNLIKELY(error))
            return error;
        caulki_ledger_remove(&device->ledger, record);
    }
    /* The lock is held, so the block cannot have been reused yet. */
    TELL_CHECKER(released(device->settings, id));
    return 0;
}
