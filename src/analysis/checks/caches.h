/* Frameworks' caches that are bounded by design. */
#pragma once

#include "analysis/facts/origins.h"

/* Whether the origin fills such a cache, and has stayed within its bound. */
bool caches_explain(const struct origin *origin, const struct stack *stack);

/* Whether a framework made them, which never releases what it keeps for reuse. */
bool caches_are_left_on_purpose(const struct origin *origin, const struct stack *stack);
