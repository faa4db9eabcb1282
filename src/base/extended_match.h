/* Shell patterns with the groups @(a|b), ?(a|b), *(a|b) and +(a|b), for a libc whose fnmatch has none. */
#pragma once

#include <stdbool.h>

/* Groups do not nest. */
bool extended_match(const char *pattern, const char *text);
