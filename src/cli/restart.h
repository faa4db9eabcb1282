/* What `caulk run -o DIR` does about the earlier runs in DIR before it starts the program. */
#pragma once

#include "cli/filters.h"

/* Prints the verdict on the latest run that was killed, unless `quiet`, and applies --keep. */
void restart_look_back(struct filters *filters, bool quiet);
