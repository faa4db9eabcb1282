/* A handle that has been looked up, and that another thread may end at any time. */
#pragma once

#include "agent/handles/edges.h"
#include "agent/handles/table.h"

struct peer {
    rec_ref ref; /* 0 if there is none */
    uint32_t generation;
    uint16_t type;
    bool is_suspect;
};

/* A handle must have been found with `ties` before it is given a need, a pin or a flight. */
static inline struct peer peer_find(struct process *process, uint64_t key, uint16_t type, bool ties)
{
    struct slot slot = slot_lock(process, key, type);
    struct peer peer = {.ref = slot.entry->value, .type = type};
    if (peer.ref) {
        struct rec_handle *handle = handle_at(process, peer.ref);
        if (ties && !handle->ties)
            store_relaxed(&handle->ties, REC_TIED);
        peer.generation = handle->generation;
        peer.is_suspect = load_relaxed(&handle->suspect);
    }
    slot_unlock(&slot);
    return peer;
}

/* With the edges' lock held, a yes holds until that is dropped: a tied handle's end waits for the lock. */
static inline bool peer_lives(const struct process *process, struct peer peer)
{
    return peer.ref && load_acquire(&handle_at(process, peer.ref)->generation) == peer.generation;
}

/* The slot of an edge's source, locked. Its `key` is 0, and it is not locked, if that has died. */
static inline struct slot peer_lock_source(struct process *process, const struct dependant *dependant)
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
