/* Groups what the checks find by call site, across stacks and processes, and ranks it. */
#pragma once

#include "analysis/verdict.h"

/*
 * Counts `count` at `stack` toward the finding with the kind, growth, API and type of `like`, adding it if
 * there is none. The result is valid until the next call.
 */
struct finding *findings_count(struct verdict *verdict, const struct finding *like, const struct stack *stack,
                               int pid, uint64_t count);

/* Call it once, after the last findings_count. */
void findings_rank(struct verdict *verdict);
