/* Finds what one process leaked, still holds, or let grow. */
#pragma once

#include "analysis/verdict.h"

/* Adds findings to the verdict, and sets `process->created`. */
void leaks_find(struct verdict *verdict, struct recording *recording, struct process_summary *process);
