/* Finds the tally that a new handle belongs to, and keeps its counts. */
#pragma once

#include "agent/site.h"
#include "recording/history.h"

rec_ref tally_find_slowly(const struct site *site, const struct effect *effect, uint32_t kind);

enum { TALLY_IN_ARENA = 2 };

/* 0 if the recording has no room. */
static inline rec_ref tally_find(const struct site *site, const struct effect *effect, bool in_arena)
{
    uint32_t kind = (uint32_t)(effect - agent_link.effects) * 4 + in_arena * TALLY_IN_ARENA + site->nested;
    rec_ref tally = map_get(&site->thread->tallies, site->stack, kind);
    return likely(tally) ? tally : tally_find_slowly(site, effect, kind);
}

static inline void tally_add(struct rec_tally *tally, uint64_t now, uint64_t bytes)
{
    lock_take(&tally->lock);
    history_add(tally, now, bytes);
    lock_drop(&tally->lock);
}

static inline void tally_remove(struct rec_tally *tally, uint64_t now, uint64_t bytes)
{
    lock_take(&tally->lock);
    history_remove(tally, now, bytes);
    lock_drop(&tally->lock);
}
