/* The public calls that hand out a block. */
#include "allocator/allocator.h"
#include "base/sized.h"
#include "checker.h"

/* More than any device has, and small enough that pools can round and add sizes without overflow. */
#define LARGEST_REQUEST ((size_t)1 << 48)

/* An allocation by the out-of-memory hook must not run the hook again. */
static _Thread_local bool in_hook;

static void describe(const struct record *record, struct caulk_block *block)
{
    *block = (struct caulk_block){.id = (void *)record->id,
                                  .address = record->memory.address,
                                  .handle = record->memory.handle,
                                  .offset = record->memory.offset,
                                  .size = record->requested};
}

static int check_request(const struct caulk_allocator *allocator, const struct caulk_request *request)
{
    int error = check_device(allocator, request->device);
    if (error)
        return error;
    if (UNLIKELY(!request->size || request->size > LARGEST_REQUEST))
        return FAIL(CAULK_ERROR_INVALID, "a block cannot have %zu bytes", request->size);
    if (UNLIKELY((unsigned)request->memory >= MEMORY_KINDS))
        return FAIL(CAULK_ERROR_INVALID, "%d is not a kind of memory", (int)request->memory);
    if (UNLIKELY(request->stream && !allocator->settings.backend.record_fence))
        return FAIL(CAULK_ERROR_UNSUPPORTED, "the request names a stream, but the back end has no fences");
    return 0;
}

static int retain(struct device *device, struct record *record, const struct caulk_request *request)
{
    if (request->size > record->requested || request->memory != record->kind)
        return FAIL(CAULK_ERROR_CONFLICT,
                    "the key '%s' is live with %zu bytes of %s memory, not %zu of %s memory", record->key,
                    record->requested, caulki_memory_name(record->kind), request->size,
                    caulki_memory_name(request->memory));
    if (record->references == UINT32_MAX)
        return FAIL(CAULK_ERROR_OVERFLOW, "the key '%s' has too many references", record->key);
    record->references++;
    TELL_CHECKER(retained(device->settings, record->id));
    return 0;
}

static SLOW_PATH void explain_shortage(const struct device *device, const struct caulk_request *request)
{
    char holders[MESSAGE_SIZE];
    caulki_purposes_describe(&device->ledger.purposes, holders, sizeof holders);
    caulk_fail(
        CAULK_ERROR_OUT_OF_MEMORY,
        "device %d is out of %s memory for %zu bytes of %.48s (%.80s); %zu bytes are live and %zu reserved%s",
        device->number, caulki_memory_name(request->memory), request->size,
        request->purpose ? request->purpose : "no stated purpose", caulk_error_message(),
        device->ledger.requested, device->source.reserved, holders);
}

static int attempt(struct device *device, const char *key, const struct caulk_request *request,
                   struct caulk_block *block)
{
    device_lock(device);
    struct record *record = key ? caulki_ledger_find_key(&device->ledger, key, false) : NULL;
    int error = record && record->origin != DEAD ? retain(device, record, request)
                                                 : caulki_device_allocate(device, request, key, &record);
    if (!error)
        describe(record, block);
    else if (error == CAULK_ERROR_OUT_OF_MEMORY)
        explain_shortage(device, request);
    device_unlock(device);
    return error;
}

static int take(struct caulk_allocator *allocator, const char *key, const struct caulk_request *request,
                struct caulk_block *block)
{
    struct caulk_request converted;
    int error = 0;
    if (UNLIKELY(!request || request->struct_size != sizeof *request)) {
        error = READ_SIZED(caulk_request, &converted, request);
        request = &converted;
    }
    if (!error)
        error = block ? check_request(allocator, request) : FAIL(CAULK_ERROR_INVALID, "the block is NULL");
    if (UNLIKELY(error))
        return error;

    const struct caulk_allocator_options *options = &allocator->settings.options;
    for (bool hook_has_run = false;; hook_has_run = true) {
        error = attempt(&allocator->devices[request->device], key, request, block);
        if (error != CAULK_ERROR_OUT_OF_MEMORY || hook_has_run || !options->out_of_memory || in_hook)
            return error;
        in_hook = true;
        options->out_of_memory(options->context, request->device, request->size);
        in_hook = false;
    }
}

FAST_PATH int caulk_allocate(struct caulk_allocator *allocator, const struct caulk_request *request,
                             struct caulk_block *block)
{
    return logged(allocator, take(allocator, NULL, request, block));
}

int caulk_acquire(struct caulk_allocator *allocator, const char *key, const struct caulk_request *request,
                  struct caulk_block *block)
{
    return logged(allocator,
                  key ? take(allocator, key, request, block) : FAIL(CAULK_ERROR_INVALID, "the key is NULL"));
}

int caulk_lookup(struct caulk_allocator *allocator, int device, const char *key, struct caulk_block *block)
{
    int error = key && block ? check_device(allocator, device)
                             : FAIL(CAULK_ERROR_INVALID, "the key or the block is NULL");
    if (error)
        return logged(allocator, error);
    struct device *chosen = &allocator->devices[device];
    device_lock(chosen);
    const struct record *record = caulki_ledger_find_key(&chosen->ledger, key, false);
    if (!record) {
        error = FAIL(CAULK_ERROR_NOT_FOUND, "device %d has no block under the key '%s'", device, key);
    } else if (record->origin == DEAD) {
        error =
            FAIL(CAULK_ERROR_DEVICE_LOST, "the block under the key '%s' died with device %d", key, device);
    } else {
        describe(record, block);
        block->id = NULL;
    }
    device_unlock(chosen);
    return logged(allocator, error);
}
