#include "allocator/source.h"

#include "base/error.h"

static int failed(struct source *source, int result, const char *callback)
{
    source->lost |= result == CAULK_ERROR_DEVICE_LOST;
    return caulki_callback_failed(result, callback);
}

/* For calls that a lost device makes needless. */
static int unless_lost(struct source *source, int result, const char *callback)
{
    int error = result ? failed(source, result, callback) : 0;
    return source->lost ? 0 : error;
}

static int allocate(void *context, int device, enum caulk_memory memory, struct caulk_block *block)
{
    struct source *source = context;
    const struct settings *settings = source->settings;
    size_t size = block->size;
    if (source->lost)
        return FAIL(CAULK_ERROR_DEVICE_LOST, "device %d is lost", device);
    if (size > settings->options.limit - source->reserved)
        return FAIL(CAULK_ERROR_OUT_OF_MEMORY, "the limit is %zu bytes", settings->options.limit);

    struct caulk_block made = {.size = size};
    caulki_forget_message();
    int result = settings->backend.allocate(settings->backend.context, device, memory, &made);
    if (result)
        return failed(source, result, "the back end's allocate");
    *block = made;
    block->size = size;
    source->allocations++;
    source->reserved += size;
    if (source->reserved > source->peak_reserved)
        source->peak_reserved = source->reserved;
    caulki_log(settings, CAULK_LOG_DEBUG, "device %d: reserved %zu bytes of %s memory", device, size,
               caulki_memory_name(memory));
    return 0;
}

static int give_back(void *context, int device, enum caulk_memory memory, const struct caulk_block *block)
{
    struct source *source = context;
    const struct caulk_backend *backend = &source->settings->backend;
    if (!source->lost) {
        caulki_forget_message();
        int error = unless_lost(source, backend->free(backend->context, device, memory, block),
                                "the back end's free");
        if (error)
            return error;
        source->frees++;
        caulki_log(source->settings, CAULK_LOG_DEBUG, "device %d: returned %zu bytes of %s memory", device,
                   block->size, caulki_memory_name(memory));
    }
    source->reserved -= block->size;
    return 0;
}

static int record_fence(void *context, int device, void *stream, void **fence)
{
    struct source *source = context;
    const struct caulk_backend *backend = &source->settings->backend;
    *fence = NULL;
    if (source->lost || !backend->record_fence)
        return 0;
    caulki_forget_message();
    int result = backend->record_fence(backend->context, device, stream, fence);
    if (result)
        *fence = NULL;
    return unless_lost(source, result, "the back end's record_fence");
}

static int poll_fence(void *context, int device, void *fence, bool wait)
{
    struct source *source = context;
    const struct caulk_backend *backend = &source->settings->backend;
    if (source->lost || !fence)
        return 0;
    caulki_forget_message();
    int result = backend->poll_fence(backend->context, device, fence, wait);
    return result == CAULK_ERROR_BUSY && !wait ? result
                                               : unless_lost(source, result, "the back end's poll_fence");
}

static void destroy_fence(void *context, int device, void *fence)
{
    struct source *source = context;
    const struct caulk_backend *backend = &source->settings->backend;
    if (fence && !source->lost)
        backend->destroy_fence(backend->context, device, fence);
}

void caulki_source_init(struct source *source, const struct settings *settings)
{
    *source = (struct source){
        .settings = settings,
        .calls = CAULK_SIZED(caulk_backend, .context = source, .device_count = settings->backend.device_count,
                             .alignment = settings->backend.alignment, .allocate = allocate,
                             .free = give_back, .record_fence = record_fence, .poll_fence = poll_fence,
                             .destroy_fence = destroy_fence)};
}
