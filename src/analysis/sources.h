/* Sorts one recording's live handles and histories by source: one type of handle from one stack. */
#pragma once

#include "analysis/authorship.h"
#include "analysis/series.h"
#include "analysis/verdict.h"

struct source {
    rec_ref stack;
    uint16_t flags; /* enum rec_tally_flags */
    const char *api;
    const char *type;
    const char *releaser;
    enum author author;
    series tallies;

    /* Its live handles, less those that only a library still holds. */
    uint64_t held;
    uint64_t bytes;
    uint64_t only_retained;
    uint64_t left_to_library; /* those others */
    size_t pool;              /* 1 + the index of the source of a pool that owns them, or 0 */
    VEC(struct related_stack) retains;
};

typedef VEC(struct source) source_list;

source_list sources_gather(struct authorship *authorship, struct stacks *stacks);
void sources_free(source_list *sources);
