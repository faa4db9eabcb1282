/* What a call does to one handle. Thread-safe. `key` is never 0, except perhaps for a use. */
#pragma once

#include "agent/stacks/site.h"

/* Returns the handle's record, or 0. */
rec_ref handle_create(struct site *site, const struct effect *effect, uint64_t key, uint64_t bytes);
void handle_retain(struct site *site, const struct effect *effect, uint64_t key);
void handle_use(struct site *site, const struct effect *effect, uint64_t key);
void handle_keep(struct site *site, const struct effect *effect, uint64_t key);
void handle_borrow(struct site *site, const struct effect *effect, uint64_t key);

/* Ends the handles that a pool owns, but not the pool. */
void handle_empty(struct site *site, const struct effect *effect, uint64_t key);

/* A failed create has returned this key. It needs no release, and one is no fault. */
void handle_doubt(struct site *site, const struct effect *effect, uint64_t key);
