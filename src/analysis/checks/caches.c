#include "analysis/checks/caches.h"

#include "analysis/stacks/patterns.h"

/* A pool keeps a block of each size for each stream, and some more that are on their way back. */
enum { BLOCKS_PER_SIZE = 4 };

bool caches_explain(const struct origin *origin, const struct stack *stack)
{
    uint64_t held = series_live(&origin->tallies);
    bool explains = false;
    /* Frames beyond the call site may be a framework that has called the user's own code. */
    for (size_t i = 0; !explains && i < MAX(stack->site, 1); i++) {
        const struct frame *frame = &stack->frames.items[i];
        char *subject = frame->binary ? format("%s:%s", origin->type, binary_path(frame->binary)) : NULL;
        uint64_t bound = patterns_number(PATTERN_CACHE, subject);
        explains = (bound && held <= bound) || (patterns_fit(PATTERN_SIZES, subject) &&
                                                origin_kept(origin) <= BLOCKS_PER_SIZE * origin->sizes);
        free(subject);
    }
    return explains;
}
