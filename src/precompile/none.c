/* A build for another machine cannot run its own programs, so its command compiles the table each time. */
#include "precompile/table.h"

const uint64_t precompiled_rules[1];
const size_t precompiled_rules_size = 0;
