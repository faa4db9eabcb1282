/* Writes a verdict in the formats that were asked for. */
#pragma once

#include "cli/options.h"

/* The text goes to `fd`. Returns 0, STATUS_FINDINGS, or STATUS_CAULK_FAILED if a format was not written. */
int deliver(const struct verdict *verdict, const struct options *options, int fd);
