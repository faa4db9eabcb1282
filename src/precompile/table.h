/* The rule table of the built-in APIs alone, as the build has compiled it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

extern const uint64_t precompiled_rules[];
extern const size_t precompiled_rules_size; /* 0 in a build for another machine */
