#include "allocator/fences.h"

#include "base/error.h"

#include <stdlib.h>

int caulki_fence_record(struct source *source, void *stream, struct fence **fence)
{
    const struct caulk_backend *backend = &source->settings->backend;
    if (source->lost || !backend->record_fence)
        return 0;
    if (!source->spare_fences && !(source->spare_fences = calloc(1, sizeof(struct fence))))
        return FAIL_HOST_MEMORY("a fence");
    void *handle = NULL;
    caulki_forget_message();
    int result = backend->record_fence(backend->context, source->device, stream, &handle);
    if (result || !handle)
        return caulki_source_unless_lost(source, result, "the back end's record_fence");
    struct fence *made = source->spare_fences;
    source->spare_fences = made->also;
    *made = (struct fence){.handle = handle, .also = *fence, .serial = ++source->fences_made, .users = 1};
    list_append(&source->fences, &made->link);
    *fence = made;
    return 0;
}

static int take_answer(struct source *source, struct fence *fence, int result)
{
    int error = result == CAULK_ERROR_BUSY
                    ? result
                    : caulki_source_unless_lost(source, result, "the back end's poll_fence");
    if (!error && !fence->has_passed) {
        fence->has_passed = true;
        list_remove(&fence->link);
    }
    return error;
}

static int ask(const struct source *source, const struct fence *fence, bool wait)
{
    const struct caulk_backend *backend = &source->settings->backend;
    caulki_forget_message();
    return backend->poll_fence(backend->context, source->device, fence->handle, wait);
}

int caulki_fence_poll(struct source *source, struct fence *fence)
{
    int error = 0;
    for (; fence && !error; fence = fence->also)
        if (!fence->has_passed)
            error = take_answer(source, fence, source->lost ? 0 : ask(source, fence, false));
    return error;
}

static int wait_for_one(struct source *source, struct fence *fence)
{
    if (fence->has_passed || source->lost || source->is_closing)
        return fence->has_passed ? 0
                                 : take_answer(source, fence, source->lost ? 0 : ask(source, fence, true));
    source->outside++;
    lock_drop(&source->lock);
    int result = ask(source, fence, true);
    lock_take(&source->lock);
    source->outside--;
    source->lost = source_was_reset(source);
    return take_answer(source, fence, result);
}

int caulki_fence_wait(struct source *source, struct fence *fence)
{
    int error = 0;
    for (struct fence *part = fence; part && !error; part = part->also)
        error = wait_for_one(source, part);
    return error;
}

int caulki_fences_wait_for_all(struct source *source)
{
    int first_error = 0;
    for (uint64_t done = 0, last = source->fences_made;;) {
        struct link *link = source->fences.next;
        while (link != &source->fences && LIST_ITEM(link, struct fence, link)->serial <= done)
            link = link->next;
        struct fence *fence = link == &source->fences ? NULL : LIST_ITEM(link, struct fence, link);
        if (!fence || fence->serial > last)
            return first_error;
        done = fence->serial;
        fence->users++;
        int error = wait_for_one(source, fence);
        caulki_fence_drop(source, fence);
        first_error = first_error || error == CAULK_ERROR_BUSY ? first_error : error;
    }
}

void caulki_fence_drop(struct source *source, struct fence *fence)
{
    const struct caulk_backend *backend = &source->settings->backend;
    while (fence && --fence->users == 0) {
        struct fence *also = fence->also;
        if (!fence->has_passed)
            list_remove(&fence->link);
        if (!source->lost)
            backend->destroy_fence(backend->context, source->device, fence->handle);
        fence->also = source->spare_fences;
        source->spare_fences = fence;
        fence = also;
    }
}

/* Those that a user's pool has not given back go too, since the back end has closed the device. */
void caulki_fences_free_spares(struct source *source)
{
    for (struct link *link = source->fences.next, *next; link != &source->fences; link = next) {
        next = link->next;
        free(LIST_ITEM(link, struct fence, link));
    }
    list_init(&source->fences);
    for (struct fence *fence = source->spare_fences, *next; fence; fence = next) {
        next = fence->also;
        free(fence);
    }
    source->spare_fences = NULL;
}
