#include "agent/handles/ending.h"

#include "agent/handles/edges.h"
#include "agent/handles/misuse.h"
#include "agent/handles/references.h"

/* Returns false if the source had already died. */
static bool end_source(struct site *site, const struct dependant *dependant, enum ending ending)
{
    struct process *process = site->thread->process;
    if (!(dependant->generation & 1))
        return false;
    const struct rec_handle *handle = handle_at(process, dependant->edge.source);
    struct slot slot = slot_lock(process, handle->key, tally_of(process, handle)->type_id);
    bool lives = load_acquire(&handle->generation) == dependant->generation;
    /* The edge to a scope may be left over from an earlier handle of this record. */
    if (lives && (ending != ENDING_TEARDOWN || handle->scope == dependant->edge.target))
        handle_end(site, &slot, dependant->edge.source, ending);
    else
        slot_unlock(&slot);
    return lives;
}

static COLD void note_dead_member(struct site *site, const struct rec_edge *edge)
{
    const struct rec_tally *tally = record_at(site->thread->process, edge->source_tally);
    misuse_note(site, &(struct misuse){.kind = REC_MEMBER_RELEASED,
                                       .tally = edge->source_tally,
                                       .life = {tally->stack, edge->released_by, 0}});
}

/* A list that was only replaced may have been handed on by the call that made it, with its members. */
static void end_dependants(struct site *site, rec_ref target, bool was_released)
{
    for (struct dependant dependant; edges_take(site->thread->process, target, false, &dependant);) {
        bool is_listed = dependant.edge.kind == REC_EDGE_LISTED;
        if ((was_released || !is_listed) && !end_source(site, &dependant, ENDING_RELEASE) && is_listed)
            note_dead_member(site, &dependant.edge);
    }
}

APART void handle_end_members(struct site *site, rec_ref pool)
{
    end_dependants(site, pool, true);
}

COLD void handle_end_scope(struct site *site, uint32_t scope)
{
    site_locate(site);
    for (struct dependant dependant;
         site->stack && edges_take(site->thread->process, scope, true, &dependant);)
        end_source(site, &dependant, ENDING_TEARDOWN);
}

static APART void end_as_target(struct site *site, rec_ref ref, uint16_t type, bool was_released)
{
    end_dependants(site, ref, was_released);
    if (was_released && type_at(type)->flags & TYPE_HOSTS)
        handle_end_scope(site, scope_of_host(type_at(type)->api, handle_at(site->thread->process, ref)->key));
}

void handle_end(struct site *site, const struct slot *slot, rec_ref ref, enum ending ending)
{
    struct thread *thread = site->thread;
    struct process *process = thread->process;
    struct rec_handle *handle = handle_at(process, ref);
    if (ending == ENDING_TEARDOWN) {
        if (!handle->ended_by) {
            handle->ended_by = site->stack;
            table_mark_dead(slot, handle, 0, TOMBSTONE_DEAD);
        }
        slot_unlock(slot);
        return;
    }
    table_remove(process, slot, ref);
    if (ending != ENDING_REPLACED)
        table_mark_dead(slot, handle, site->stack,
                        ending == ENDING_RELEASE ? TOMBSTONE_DEAD : TOMBSTONE_DOUBTFUL);
    if (unlikely(handle->first_reference))
        references_drop(process, slot->shard, ref);
    slot_unlock(slot);

    tally_remove(thread, tally_of(process, handle), handle->bytes);
    if (unlikely(load_acquire(&handle->first_edge)))
        edges_leave(process, ref, ending == ENDING_REPLACED ? 0 : site->stack);
    if (unlikely(type_at(slot->type)->flags & (TYPE_OWNS | TYPE_CONTAINS | TYPE_HOSTS)))
        end_as_target(site, ref, slot->type, ending != ENDING_REPLACED);
    free_list_return(thread, handle, ref);
}
