/* Groups what the checks find by call site, across stacks and processes, and ranks it. */
#pragma once

#include "analysis/verdict/verdict.h"

/*
 * Counts a stack toward the finding with the kind, growth, API and type of `like`, adding it if there is
 * none. `process` is an index. The result is valid until the next call.
 */
struct finding *findings_count(struct verdict *verdict, const struct finding *like,
                               struct counted_stack counted, size_t process);

/* Equal for findings that findings_count would take for one. */
uint64_t findings_key(const struct finding *like, const struct stack *stack);

/* Drops the stacks and findings whose count is 0, and puts the rest in order. findings_count cannot follow.
 */
void findings_rank(struct verdict *verdict);

/* A handle of unknown size still costs the driver something. */
static inline uint64_t findings_weight(uint64_t count, uint64_t bytes)
{
    enum { BYTES_PER_HANDLE = 1024 };
    return bytes + count * BYTES_PER_HANDLE;
}
