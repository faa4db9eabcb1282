/*
 * Supplies records for handles, and takes them back.
 *
 * A dead handle's record stays as it was while its thread buries some hundred more. These rings are the
 * recording's memory of recent releases, and its size follows what is live.
 */
#pragma once

#include "agent/thread.h"

enum { GRAVEYARD_KEEPS = 128, GRAVEYARD_BATCH = 128 };

void graveyard_refill(struct thread *thread);
void graveyard_spill(struct thread *thread);

static inline struct rec_handle *handle_at(const struct process *process, rec_ref ref)
{
    return record_at(process, ref);
}

/* A record that is not live, or 0 if the recording has no room. */
static inline rec_ref graveyard_take(struct thread *thread)
{
    struct graveyard *graveyard = &thread->graveyard;
    if (unlikely(graveyard->count <= GRAVEYARD_KEEPS)) {
        graveyard_refill(thread);
        if (!graveyard->count)
            return 0;
    }
    rec_ref ref = graveyard->oldest;
    graveyard->oldest = handle_at(thread->process, ref)->next;
    graveyard->count--;
    return ref;
}

static inline void graveyard_bury(struct thread *thread, rec_ref ref)
{
    struct graveyard *graveyard = &thread->graveyard;
    if (likely(graveyard->count++))
        handle_at(thread->process, graveyard->newest)->next = ref;
    else
        graveyard->oldest = ref;
    graveyard->newest = ref;
    if (unlikely(graveyard->count > GRAVEYARD_KEEPS + 2 * GRAVEYARD_BATCH))
        graveyard_spill(thread);
}
