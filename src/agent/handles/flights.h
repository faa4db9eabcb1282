/*
 * Work that has been submitted, and whose end the program has not yet learnt of.
 *
 * caulk asks no driver. Work counts as finished as soon as the program could know that it is, and wherever
 * that is unclear, all work does. So a handle that is said to be in flight is certain to be.
 */
#pragma once

#include "agent/handles/peer.h"

/* What one call submits. It begins with its first flight. */
struct submission {
    uint64_t key; /* of the queue */
    uint64_t serial;
    uint32_t queue;
};

enum flight_kind { FLIGHT_USE, FLIGHT_AWAIT, FLIGHT_SIGNAL };

/* A peer that is none has no flight, but its awaiting still counts. */
void flights_add(struct site *site, struct submission *submission, struct peer peer, enum flight_kind kind,
                 uint64_t value);

/* The program knows that a signal has at least this value. With `is_asked`, it had not said which it wanted.
 */
void flights_reach(const struct site *site, struct peer peer, uint64_t value, bool is_asked);

/* Finishes the work of a queue, or with 0 all of an API's. */
void flights_finish(struct process *process, uint16_t api, uint64_t queue);

/* From now on, none of an API's work is known to be unfinished. */
void flights_hide(struct process *process, uint16_t api);

/* The caller of these two holds the edges' lock. The first gives the stack of unfinished work, or 0. */
rec_ref flights_unfinished(struct process *process, rec_ref handle);
void flights_forget(struct process *process, rec_ref handle);
