/* Runs the program so that, seen from outside, the launcher behaves as the program would. */
#pragma once

#include "recording/run.h"

#include <stdbool.h>

struct child {
    bool started; /* if not, the reason has been printed */
    bool killed;
    int status; /* as a shell gives it */
};

/* Waits for the program, and tells `run` about it. The launcher gives up its standard input and output. */
void child_run(struct child *child, char **command, char **environment, struct run_header *run,
               bool keep_output);
