/* Decides who keeps alive the handles that have been retained or released since they were made. */
#pragma once

#include "analysis/facts/origins.h"

/* All zeroes is an empty one; do not move it. */
struct ownership {
    VEC(struct pattern *) patterns;
    struct map patterns_by_hash;
};

void ownership_add(struct ownership *ownership, struct recording *recording, size_t source,
                   const struct rec_handle *handle);

/* Counts every handle that was added toward its source, and frees the rest. */
void ownership_settle(struct ownership *ownership, struct examination *examination, source_list *sources);
