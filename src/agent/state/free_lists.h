/* Supplies records for handles and takes them back, so that a recording's size follows what is live. */
#pragma once

#include "agent/state/thread.h"

enum { SPARES_BATCH = 128 };

rec_ref spares_take_shared(struct thread *thread);
void spares_share(struct thread *thread);

static inline struct rec_handle *handle_at(const struct process *process, rec_ref ref)
{
    return record_at(process, ref);
}

/* A record that is not live, or 0 if the recording has no room. */
static inline rec_ref spares_take(struct thread *thread)
{
    rec_ref ref = thread->spare_handles;
    if (unlikely(!ref))
        return spares_take_shared(thread);
    thread->spare_handles = handle_at(thread->process, ref)->next;
    thread->spare_count--;
    return ref;
}

static inline void spares_return(struct thread *thread, struct rec_handle *handle, rec_ref ref)
{
    handle->next = thread->spare_handles;
    thread->spare_handles = ref;
    if (unlikely(++thread->spare_count > 2 * SPARES_BATCH))
        spares_share(thread);
}
