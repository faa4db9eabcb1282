/*
 * A framework may do a call's work on threads of its own, as PyTorch does with a backward pass. Their stacks
 * go on with that of the latest such call, so that they lead to a line of the user's.
 */
#pragma once

#include "agent/state/thread.h"

/* For a call of RULE_ASKS or RULE_HELPS. */
void helpers_note_call(const struct call *call);

/* The helper's own stack and then the asker's, or 0 if there is no room. */
rec_ref helpers_stack(struct thread *thread, const struct call *call, rec_ref own);
