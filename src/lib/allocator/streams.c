/* The public calls that tie a block or a handle to a stream. */
#include "allocator/allocator.h"
#include "checker.h"

#include <stdlib.h>

static int check_stream(const struct caulk_allocator *allocator, const void *stream)
{
    return stream && !allocator->settings.backend.record_fence
               ? FAIL(CAULK_ERROR_UNSUPPORTED, "a stream is named, but the back end has no fences")
               : 0;
}

static int add_stream(struct device *device, struct record *record, void *stream)
{
    bool is_captured;
    int error = device_name_stream(device, &stream, &is_captured);
    size_t count = record->others ? record->others->count : 0;
    bool is_known = stream == record->stream;
    for (size_t i = 0; i < count; i++)
        is_known |= record->others->streams[i] == stream;
    if (error || is_known)
        return error;
    struct other_streams *others = realloc(record->others, sizeof *others + (count + 1) * sizeof(void *));
    if (!others)
        return FAIL_HOST_MEMORY("a block's streams");
    others->streams[count] = stream;
    others->count = count + 1;
    record->others = others;
    return 0;
}

static int use_on_stream(struct caulk_allocator *allocator, void *id, void *stream)
{
    int error =
        allocator ? check_stream(allocator, stream) : FAIL(CAULK_ERROR_INVALID, "the allocator is NULL");
    if (error)
        return error;
    struct device *device;
    struct record *record = allocator_lock_block(allocator, id, &device);
    if (!record)
        return fail_for_id(id);
    TELL_CHECKER(enter_pool());
    error = add_stream(device, record, stream);
    TELL_CHECKER(leave_pool());
    device_unlock(device);
    return error;
}

int caulk_use_on_stream(struct caulk_allocator *allocator, void *id, void *stream)
{
    return logged(allocator, use_on_stream(allocator, id, stream));
}

void *caulki_id_at(struct caulk_allocator *allocator, const void *address)
{
    void *id = NULL;
    for (size_t i = 0; !id && i < allocator->settings.backend.device_count; i++) {
        device_lock(&allocator->devices[i]);
        const struct record *record = caulki_ledger_find_address(&allocator->devices[i].ledger, address);
        id = record ? (void *)record->id : NULL;
        device_unlock(&allocator->devices[i]);
    }
    return id;
}

int caulk_destroy_later(struct caulk_allocator *allocator, int device, void *stream, void *handle,
                        caulk_destroy_fn *destroy, void *context)
{
    int error =
        destroy ? check_device(allocator, device) : FAIL(CAULK_ERROR_INVALID, "the destroy function is NULL");
    if (error || (error = check_stream(allocator, stream)) || !handle)
        return logged(allocator, error);
    struct device *chosen = &allocator->devices[device];
    bool is_captured;
    device_lock(chosen);
    TELL_CHECKER(enter_pool());
    error = device_name_stream(chosen, &stream, &is_captured);
    if (!error)
        error = caulki_defer(
            &chosen->source, &chosen->deferrals, stream,
            &(struct chore){
                .kind = CHORE_DESTROY, .block.id = handle, .destroy = destroy, .context = context});
    TELL_CHECKER(leave_pool());
    device_unlock(chosen);
    return logged(allocator, error);
}
