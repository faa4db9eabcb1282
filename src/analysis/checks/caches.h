/* Frameworks' caches that are bounded by design, from apis/wrappers.list. */
#pragma once

#include "analysis/facts/origins.h"

/* Whether the source fills such a cache, and has stayed within its bound. */
bool caches_explain(const struct source *source, const struct stack *stack);

/* For how many rounds a framework on this stack may be filling a cache with such handles, or 0. */
uint64_t caches_filling(const char *type, const struct stack *stack);
