/* A misuse in the text report: the offending call, then the stacks that explain it. */
#pragma once

#include "analysis/verdict.h"
#include "report/printer.h"

/* Returns advice on the fix, for the caller to free. */
char *print_misuse(const struct printer *printer, const struct finding *finding);
