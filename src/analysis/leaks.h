/* Finds what one process leaked, still holds, or let grow. */
#pragma once

#include "analysis/authorship.h"
#include "analysis/verdict.h"

/* Adds findings to the verdict, and sets `process->created`. */
void leaks_find(struct verdict *verdict, struct authorship *authorship, struct process_summary *process);
