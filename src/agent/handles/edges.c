#include "agent/handles/edges.h"

static bool leads_to_scope(const struct rec_edge *edge)
{
    return edge->kind == REC_EDGE_LIVES_ON;
}

/* The caller of these four holds the edges' lock. */
static bool join_target(struct process *process, rec_ref ref, uint32_t target)
{
    struct rec_edge *edge = edge_at(process, ref);
    edge->previous = 0;
    edge->next = map_get(&process->first_edges, target, leads_to_scope(edge));
    if (!process_remember(process, &process->first_edges, target, leads_to_scope(edge), ref))
        return false;
    if (edge->next)
        edge_at(process, edge->next)->previous = ref;
    store_relaxed(&edge->target, target);
    return true;
}

static void leave_target(struct process *process, struct rec_edge *edge)
{
    struct map_entry *first = map_find(&process->first_edges, edge->target, leads_to_scope(edge));
    if (edge->next)
        edge_at(process, edge->next)->previous = edge->previous;
    if (edge->previous)
        edge_at(process, edge->previous)->next = edge->next;
    else if (edge->next)
        first->value = edge->next;
    else
        map_remove(&process->first_edges, first);
    store_relaxed(&edge->target, 0);
}

static rec_ref new_edge(struct process *process, enum rec_edge_kind kind, rec_ref source)
{
    rec_ref ref = process->free_edges;
    if (ref)
        process->free_edges = edge_at(process, ref)->next;
    else
        ref = writer_add(&process->writer, REC_EDGE, sizeof(struct rec_edge));
    if (ref)
        *edge_at(process, ref) = (struct rec_edge){.kind = kind, .source = source};
    return ref;
}

static void free_edge(struct process *process, rec_ref ref)
{
    edge_at(process, ref)->next = process->free_edges;
    process->free_edges = ref;
}

APART bool edges_add(struct process *process, enum rec_edge_kind kind, rec_ref source, rec_ref target)
{
    struct rec_handle *handle = handle_at(process, source);
    lock_take(&process->edges_lock);
    rec_ref ref =
        load_acquire(&handle_at(process, target)->generation) & 1 ? new_edge(process, kind, source) : 0;
    bool is_added = ref && join_target(process, ref, target);
    if (is_added) {
        edge_at(process, ref)->source_tally = handle->tally;
        edge_at(process, ref)->sibling = handle->first_edge;
        store_relaxed(&handle->first_edge, ref);
    }
    lock_drop(&process->edges_lock);
    return is_added;
}

APART void edges_move_home(struct process *process, rec_ref source, uint32_t scope)
{
    struct rec_handle *handle = handle_at(process, source);
    lock_take(&process->edges_lock);
    if (!handle->home)
        handle->home = new_edge(process, REC_EDGE_LIVES_ON, source);
    else if (edge_at(process, handle->home)->target)
        leave_target(process, edge_at(process, handle->home));
    if (handle->home)
        join_target(process, handle->home, scope);
    lock_drop(&process->edges_lock);
}

APART void edges_leave(struct process *process, rec_ref source, rec_ref released_by)
{
    struct rec_handle *handle = handle_at(process, source);
    lock_take(&process->edges_lock);
    for (rec_ref ref; (ref = handle->first_edge);) {
        struct rec_edge *edge = edge_at(process, ref);
        store_relaxed(&handle->first_edge, edge->sibling);
        edge->source = 0;
        edge->released_by = released_by;
        if (edge->kind != REC_EDGE_LISTED) {
            leave_target(process, edge);
            free_edge(process, ref);
        }
    }
    lock_drop(&process->edges_lock);
}

/* The source may be dying in another thread, which is free to use its record again once it sees no edge. */
static void leave_source(struct process *process, rec_ref ref)
{
    const struct rec_edge *edge = edge_at(process, ref);
    rec_ref *link = &handle_at(process, edge->source)->first_edge;
    while (*link != ref)
        link = &edge_at(process, *link)->sibling;
    store_release(link, edge->sibling);
}

APART bool edges_take(struct process *process, uint32_t target, bool is_scope, struct dependant *dependant)
{
    lock_take(&process->edges_lock);
    rec_ref ref = map_get(&process->first_edges, target, is_scope);
    if (ref) {
        struct rec_edge *edge = edge_at(process, ref);
        dependant->edge = *edge;
        dependant->generation =
            edge->source ? load_acquire(&handle_at(process, edge->source)->generation) : 0;
        leave_target(process, edge);
        if (!is_scope && edge->source)
            leave_source(process, ref);
        if (!is_scope)
            free_edge(process, ref);
    }
    lock_drop(&process->edges_lock);
    return ref;
}
