/*
 * Makes and removes needs and pins. Thread-safe.
 *
 * A handle that dies under such an edge keeps its record until the last of them goes. That record is what
 * explains a later use of the source, and what a pin costs.
 */
#pragma once

#include "agent/handles/peer.h"

/* With a slot, it replaces the source's earlier need in that slot, even if the target is none. */
void ties_add(struct site *site, struct peer source, struct peer target, enum rec_edge_kind kind,
              uint32_t slot);

/* Takes the needs and flights from a handle and from its members. */
void ties_clear(struct thread *thread, struct peer peer);

/* Makes what lives on a dying handle pin it. */
void ties_pin_host(struct site *site, rec_ref host, uint32_t scope);

/* The last step of a tied handle's end, which gives its record back or keeps it. */
void ties_bury(struct thread *thread, rec_ref ref);
