/* Hints that keep an allocation and a free in one short function each. */
#pragma once

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* All that a FAST_PATH calls is inlined into it, except for each SLOW_PATH. */
#define FAST_PATH __attribute__((flatten))
#define SLOW_PATH __attribute__((noinline))
