/*
 * An edge leads from a handle, its source, to what that depends on, its target. Its kind says what the
 * target's end means for the source; ending.c carries that out. Thread-safe.
 *
 * Each edge is in a list of its target and in one of its source, so neither end has to search for it.
 */
#pragma once

#include "agent/state/free_lists.h"

static inline struct rec_edge *edge_at(const struct process *process, rec_ref ref)
{
    return record_at(process, ref);
}

/* Between two live handles. The source's slot is locked. Returns false if there is no room, or no target. */
bool edges_add(struct process *process, enum rec_edge_kind kind, rec_ref source, rec_ref target);

void edges_move_home(struct process *process, rec_ref source, uint32_t scope);

/*
 * Gives a new handle its edge to the scope that it lives on. That edge stays with the record when the handle
 * dies, since the next one will nearly always live there too. So a create and a release need no shared lock.
 */
static inline void edges_set_home(struct process *process, const struct rec_handle *handle, rec_ref source)
{
    if (handle->scope &&
        unlikely(!handle->home || load_relaxed(&edge_at(process, handle->home)->target) != handle->scope))
        edges_move_home(process, source, handle->scope);
}

/* The source has died. A list that has it as a member remembers by which stack. */
void edges_leave(struct process *process, rec_ref source, rec_ref released_by);

/* What an edge was, once it has been taken from its target. */
struct dependant {
    struct rec_edge edge; /* its `source` is 0 if that has died */
    uint32_t generation;  /* of the source at that moment */
};

/* Removes one of the edges that lead to a handle or a scope. Returns false if there is none. */
bool edges_take(struct process *process, uint32_t target, bool is_scope, struct dependant *dependant);
