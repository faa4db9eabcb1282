/* Gives each distinct stack one record. */
#pragma once

#include "agent/thread.h"

/* The caller of these two holds the catalogue's lock. The first adds to a stack's `flags`. */
struct rec_frame stack_frame_at(struct process *process, uintptr_t address, uint16_t *flags);
rec_ref stack_find_or_add(struct process *process, const struct stack_draft *draft, const struct rule *rule);

rec_ref stack_take_slowly(struct thread *thread, const struct call *call, struct memo_key key);

/* The record of the stack that made `call`, or 0 if the recording has no room for it. */
static inline rec_ref stack_take(struct thread *thread, const struct call *call)
{
    struct memo_key key = {&call->return_address, call->return_address, call->hook->rule};
    rec_ref stack = thread->unloads == load_acquire(&agent_link.unloads) ? memo_find(&thread->memo, key) : 0;
    return likely(stack) ? stack : stack_take_slowly(thread, call, key);
}
