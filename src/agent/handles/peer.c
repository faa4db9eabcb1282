#include "agent/handles/peer.h"

static APART struct peer look_up(struct process *process, uint64_t key, uint16_t type, bool ties,
                                 struct recent_peer *recent)
{
    struct slot slot = slot_lock(process, key, type);
    struct peer peer = {.ref = slot.entry->value, .type = type};
    if (peer.ref) {
        struct rec_handle *handle = handle_at(process, peer.ref);
        if (ties && !handle->ties)
            store_relaxed(&handle->ties, REC_TIED);
        peer.generation = handle->generation;
        peer.is_suspect = load_relaxed(&handle->suspect);
        if (handle->ties && !handle->shadowed)
            *recent = (struct recent_peer){peer.ref, peer.generation};
    }
    slot_unlock(&slot);
    return peer;
}

/* Only a tied handle is remembered, so finding it again takes no lock. One key's types never share a place.
 */
struct peer peer_find(struct thread *thread, uint64_t key, uint16_t type, bool ties)
{
    _Static_assert(RULES_MAX <= COUNT_OF(thread->recent_peers), "a place for each type");
    struct recent_peer *recent =
        &thread->recent_peers[(recent_place(key) + type) % COUNT_OF(thread->recent_peers)];
    const struct rec_handle *handle = recent->ref ? handle_at(thread->process, recent->ref) : NULL;
    if (handle && load_relaxed(&handle->key) == key && !load_relaxed(&handle->ended_by) &&
        load_acquire(&handle->generation) == recent->generation)
        return (struct peer){recent->ref, recent->generation, type, load_relaxed(&handle->suspect)};
    return look_up(thread->process, key, type, ties, recent);
}

struct slot peer_lock_source(struct process *process, const struct dependant *dependant)
{
    if (!(dependant->generation & 1))
        return (struct slot){0};
    const struct rec_handle *handle = handle_at(process, dependant->edge.source);
    struct slot slot = slot_lock(process, handle->key, tally_of(process, handle)->type_id);
    if (load_acquire(&handle->generation) == dependant->generation)
        return slot;
    slot_unlock(&slot);
    return (struct slot){0};
}
