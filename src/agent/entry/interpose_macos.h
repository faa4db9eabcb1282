/*
 * Hooks C functions by dyld's interposing.
 *
 * dyld binds every other image to an entry of the agent's, which jumps through a pointer. That starts as
 * the real function, so calls are safe before the agent's constructor and outside a run.
 */
#pragma once

#include <stdbool.h>

/* Points the entries at stubs. The modules must be listed. */
void interpose_start(void);

/* Whether the rule table has a row for this function that no entry leads to. */
bool interpose_misses(const char *name);

/* For a replacement in C. The agent's own calls of `original` still reach it. */
#define INTERPOSE(replacement, original)                                                                     \
    __attribute__((used, section("__DATA,__interpose"))) static const struct {                               \
        __typeof__(original) *with, *what;                                                                   \
    } interpose_##original = {replacement, original}
