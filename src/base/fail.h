/* How the caulk command gives up. */
#pragma once

#include "bare/compiler.h"

enum {
    STATUS_FINDINGS = 23,
    STATUS_CAULK_FAILED = 125,
    STATUS_CANNOT_EXECUTE = 126,
    STATUS_NOT_FOUND = 127,
};

/* Prints "caulk: " and one line on standard error. */
PRINTF(1, 2) void complain(const char *message, ...);

/* For work that is repeated, and would fill a server's log with the same line. */
void complain_no_more(void);

/* Complains and exits with STATUS_CAULK_FAILED. */
PRINTF(1, 2) _Noreturn void fail(const char *message, ...);
