/* Chores that wait for a fence: handles to destroy, and blocks that go straight back to the back end. */
#pragma once

#include "allocator/chores.h"

/* One stream's fences pass in order, so only the first of each queue is polled. */
struct deferrals {
    struct deferrals *next;
    void *stream;
    struct chore *first, *last;
};

/* Records a fence for a copy of the chore, and queues that. */
int caulki_defer(struct source *source, struct deferrals **queues, void *stream, const struct chore *chore);

/* Takes up those whose fences have passed, or with `all` every one. */
SLOW_PATH void caulki_deferred_collect(struct source *source, struct deferrals **queues, bool all);
