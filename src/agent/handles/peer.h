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

/* A handle must have been found with `ties` before its edges or flights are touched. */
struct peer peer_find(struct thread *thread, uint64_t key, uint16_t type, bool ties);

/* With the edges' lock held, a yes holds until that is dropped: a tied handle's end waits for the lock. */
static inline bool peer_lives(const struct process *process, struct peer peer)
{
    return peer.ref && load_acquire(&handle_at(process, peer.ref)->generation) == peer.generation;
}

/* The slot of an edge's source, locked. Its `key` is 0, and it is not locked, if that has died. */
struct slot peer_lock_source(struct process *process, const struct dependant *dependant);
