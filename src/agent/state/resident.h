/* Keeps a history of the process's own memory, on the same clock as its handles. */
#pragma once

#include "agent/state/process.h"

/* Measures it, unless that was done a moment ago. `now` is in nanoseconds since the recording began. */
void resident_sample(struct process *process, uint64_t clock, uint64_t now);
