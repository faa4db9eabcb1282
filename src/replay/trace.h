/*
 * An allocation trace, as the steps that replay it.
 *
 * Each row of the file is a block of some `size` that is allocated at time `lower` and freed at `upper`, or
 * one tick later if that is no later. At equal times frees come first, then allocations in the file's order.
 * Rows of size 0 are skipped.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct step {
    size_t size; /* 0 for a free */
    size_t slot; /* where the replay keeps the block; reused, so that its own memory stays in the cache */
};

struct trace {
    struct step *steps; /* two for each pair; to be freed with free */
    size_t pairs, slots;
};

/* Says why on standard error if it fails. */
bool trace_read(const char *path, struct trace *trace);
