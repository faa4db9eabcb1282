/* Frameworks' caches that are bounded by design. */
#pragma once

#include "analysis/facts/origins.h"

/* Whether the origin fills such a cache, and has stayed within its bound. */
bool caches_explain(const struct origin *origin, const struct stack *stack);
