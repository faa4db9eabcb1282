/* Structs that start with their size, from callers built against an older or a newer header. */
#pragma once

#include "base/compiler.h"

#include <stddef.h>

/* Copies `theirs` and zeroes what it lacks. A field that this version does not know must be zero. */
SLOW_PATH int caulki_read_sized(void *ours, size_t our_size, const void *theirs, const char *type);

#define READ_SIZED(type, ours, theirs) caulki_read_sized(ours, sizeof(struct type), theirs, #type)

/* Fills as much of `theirs` as it has room for, and zeroes what this version does not know. */
int caulki_write_sized(void *theirs, const void *ours, size_t our_size, const char *type);
