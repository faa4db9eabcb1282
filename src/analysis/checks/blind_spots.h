/* Says in sentences what caulk could not see. */
#pragma once

#include "analysis/verdict/verdict.h"

void blind_spots_of_run(text_list *sentences, const struct run *run, bool recorded);
void blind_spots_of_survivors(struct verdict *verdict, const struct run *run);
void blind_spots_of_process(text_list *sentences, const struct recording *recording,
                            const struct process_summary *process);

/* What the stacks of the findings lack. */
void blind_spots_of_findings(struct verdict *verdict);

/* A blind spot is taken to be able to hide a leak. This lists the run's that cannot. */
void blind_spots_excuse_notes(struct verdict *verdict, const struct run *run);

void blind_spots_copy(struct verdict *to, const struct verdict *from);
