/* Works out how each process has ended, from what it and its launcher have left. */
#pragma once

#include "analysis/verdict/verdict.h"

struct process_summary process_of_recording(struct recording *recording, const struct collection *collection,
                                            struct stacks *stacks);

/* For a run that has no recording. */
struct process_summary process_of_run(const struct run *run, struct stacks *stacks);
