/* Frameworks' caches that are bounded by design. */
#pragma once

#include "analysis/facts/origins.h"

/* Whether the origin fills such a cache, and has stayed within its bound. */
bool caches_explain(const struct origin *origin, const struct stack *stack);

/* Whether a framework made them, which never releases what it keeps for reuse. */
bool caches_are_left_on_purpose(const struct origin *origin, const struct stack *stack);

/* The line that made a pool grow need not be the one that keeps its blocks, so such a stack ends in the pool.
 */
const struct stack *caches_blameless(const struct examination *examination, const struct origin *origin,
                                     const struct stack *stack);

/* What to say of such a pool, or NULL if there is none or its library's blind spot says it. */
const char *caches_blind_spot(const struct origin *origin, const struct stack *stack);
