#include "agent/graveyard.h"

/* Adds one record at the old end: a spare, or else a new one. */
APART void graveyard_refill(struct thread *thread)
{
    struct process *process = thread->process;
    struct graveyard *graveyard = &thread->graveyard;
    rec_ref ref = 0;
    if (load_relaxed(&process->spare_handles)) {
        lock_take(&process->spares_lock);
        ref = process->spare_handles;
        if (ref)
            store_relaxed(&process->spare_handles, handle_at(process, ref)->next);
        lock_drop(&process->spares_lock);
    }
    if (!ref && !(ref = writer_add(&process->writer, REC_HANDLE, sizeof(struct rec_handle))))
        return;
    handle_at(process, ref)->next = graveyard->oldest;
    graveyard->oldest = ref;
    if (!graveyard->count++)
        graveyard->newest = ref;
}

/* A thread that only releases passes its oldest records on to those that only create. */
COLD void graveyard_spill(struct thread *thread)
{
    struct process *process = thread->process;
    struct graveyard *graveyard = &thread->graveyard;
    rec_ref first = graveyard->oldest;
    struct rec_handle *last = handle_at(process, first);
    for (int i = 1; i < GRAVEYARD_BATCH; i++)
        last = handle_at(process, last->next);
    graveyard->oldest = last->next;
    graveyard->count -= GRAVEYARD_BATCH;

    lock_take(&process->spares_lock);
    last->next = process->spare_handles;
    store_relaxed(&process->spare_handles, first);
    lock_drop(&process->spares_lock);
}
