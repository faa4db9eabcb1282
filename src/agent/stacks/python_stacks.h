/* Puts Python's frames in the place of the interpreter's native ones. */
#pragma once

#include "agent/state/thread.h"

/* The record of the whole stack, or `native` itself if no Python code is behind it. 0 if there is no room. */
rec_ref python_stack(struct thread *thread, const struct call *call, rec_ref native);
