/* Collects what injected failures add to a program's ordinary run. */
#pragma once

#include "analysis/verdict/verdict.h"

struct trial {
    const struct creator *creator; /* the one that was made to fail */
    const char *command;           /* reproduces it */
    struct verdict *verdict;       /* on that run; it is used up */
    int signal;                    /* that ended the program, or 0 */
    bool timed_out;
};

/* Leaves one creator for each stack: first one for each call site, in the order of the run. */
void error_paths_order(struct verdict *ordinary);

/* An empty verdict, with the processes and blind spots of the ordinary run. */
struct verdict *error_paths_begin(const struct verdict *ordinary);

/* Returns the kind of the worst that the trial has added, or FINDING_KINDS. findings_rank must follow the
 * last. */
enum finding_kind error_paths_add(struct verdict *total, const struct verdict *ordinary,
                                  const struct trial *trial, struct suppressions *suppressions);
