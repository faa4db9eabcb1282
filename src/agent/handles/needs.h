/*
 * Finds handles that were released while something still needed them. Thread-safe.
 *
 * A release looks for unfinished work among all that need the handle, and marks those as suspect. Only the
 * use of a suspect looks at what that needs, so submitting commands costs the same however many there are.
 */
#pragma once

#include "agent/handles/flights.h"

/* A tied handle, or a pool, has been released or torn down. */
void needs_note_end(struct site *site, rec_ref ref, bool is_release);

/* The call is about to reset a handle. */
void needs_note_reset(struct site *site, struct peer peer);

void needs_check_suspect(struct site *site, struct peer peer);

/* The call uses a handle, and so all that it needs. */
static inline void needs_check(struct site *site, struct peer peer)
{
    if (unlikely(peer.is_suspect))
        needs_check_suspect(site, peer);
}

/* Gives the submission a flight of the handle or, if that may change under it, of what it now needs. */
void needs_submit(struct site *site, struct submission *submission, struct peer peer);
