/* Supplies records for handles and takes them back, so that a recording's size follows what is live. */
#pragma once

#include "agent/state/thread.h"

enum { FREE_LIST_BATCH = 128 };

rec_ref free_list_take_shared(struct thread *thread);
void free_list_share(struct thread *thread);

static inline struct rec_handle *handle_at(const struct process *process, rec_ref ref)
{
    return record_at(process, ref);
}

/* A record that is not live, or 0 if the recording has no room. */
static inline rec_ref free_list_take(struct thread *thread)
{
    rec_ref ref = thread->free_handles;
    if (unlikely(!ref))
        return free_list_take_shared(thread);
    thread->free_handles = handle_at(thread->process, ref)->next_free;
    thread->free_count--;
    return ref;
}

static inline bool free_list_is_full(const struct thread *thread)
{
    return thread->free_count >= 2 * FREE_LIST_BATCH;
}

static inline void free_list_keep(struct thread *thread, struct rec_handle *handle, rec_ref ref)
{
    handle->next_free = thread->free_handles;
    thread->free_handles = ref;
    thread->free_count++;
}

static inline void free_list_return(struct thread *thread, struct rec_handle *handle, rec_ref ref)
{
    bool was_full = free_list_is_full(thread);
    free_list_keep(thread, handle, ref);
    if (unlikely(was_full))
        free_list_share(thread);
}
