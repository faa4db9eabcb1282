/* Groups of contexts that share their objects. A group is a scope, which ends with its last context.
 * Thread-safe. */
#pragma once

#include "agent/stacks/site.h"

/* Puts the call's new context into the group of its `shares` argument, or into a new one. */
void groups_join(const struct site *site, uint64_t context);

/* The group of a context's scope, even once the context is destroyed, or 0. */
uint32_t groups_find(struct process *process, uint32_t context);

/* Whether the context was seen created, and not destroyed. */
bool groups_has_live(struct process *process, uint32_t context);

/* Returns the group if this was its last context, or 0. */
uint32_t groups_leave(struct process *process, uint32_t context);
