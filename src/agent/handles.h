/* The table of live handles. Thread-safe. `value` is never 0, and `owner` is a pool's value or 0. */
#pragma once

#include "agent/tallies.h"

void handle_create(const struct site *site, const struct effect *effect, uint64_t value, uint64_t bytes,
                   uint64_t owner);
void handle_retain(const struct site *site, const struct effect *effect, uint64_t value);
void handle_release(const struct site *site, const struct effect *effect, uint64_t value, uint64_t owner);

/* Ends the handles that a pool owns, but not the pool. */
void handle_empty(const struct site *site, const struct effect *effect, uint64_t value);
