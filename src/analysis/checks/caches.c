#include "analysis/checks/caches.h"

#include "analysis/stacks/patterns.h"

/* A pool keeps a block of each size for each stream, and some more that are on their way back. */
enum { BLOCKS_PER_SIZE = 4 };

/* Frames beyond the call site may be a framework that has called the user's own code. */
static bool any_maker(const struct origin *origin, const struct stack *stack,
                      bool (*test)(const struct origin *, const char *subject))
{
    bool passes = false;
    for (size_t i = 0; !passes && i < MAX(stack->site, 1); i++) {
        const struct frame *frame = &stack->frames.items[i];
        const char *path = frame->binary ? binary_path(frame->binary) : frame->place->file;
        char *subject = path ? format("%s:%s", origin->type, path) : NULL;
        char *by_function =
            frame->place->function ? format("%s:%s", origin->type, frame->place->function) : NULL;
        passes = test(origin, subject) || test(origin, by_function);
        free(subject);
        free(by_function);
    }
    return passes;
}

static bool is_within_bound(const struct origin *origin, const char *subject)
{
    uint64_t bound = patterns_number(PATTERN_CACHE, subject);
    return (bound && series_live(&origin->tallies) <= bound) ||
           (!(origin->flags & REC_TALLY_BLOCK) && patterns_fit(PATTERN_SIZES, subject) &&
            origin_kept(origin) <= BLOCKS_PER_SIZE * origin->sizes);
}

static bool is_left(const struct origin *origin, const char *subject)
{
    (void)origin;
    return patterns_fit(PATTERN_LEAVES, subject);
}

bool caches_explain(const struct origin *origin, const struct stack *stack)
{
    return any_maker(origin, stack, is_within_bound);
}

bool caches_are_left_on_purpose(const struct origin *origin, const struct stack *stack)
{
    return any_maker(origin, stack, is_left);
}

/* How many frames lead up to and include the innermost of such a pool, or 0. */
static size_t depth_of_unseen_pool(const struct origin *origin, const struct stack *stack,
                                   const char **sentence)
{
    size_t depth = 0;
    for (size_t i = 0; !depth && i <= stack->site && !(origin->flags & REC_TALLY_BLOCK); i++) {
        const struct frame *frame = &stack->frames.items[i];
        const char *function = frame->place->function;
        char *subject = frame->binary ? format("%s:%s:%s", origin->type, binary_path(frame->binary),
                                               function ? function : "")
                                      : NULL;
        depth = patterns_fit(PATTERN_OPAQUE, subject) ? i + 1 : 0;
        *sentence = depth ? patterns_sentence(PATTERN_OPAQUE, subject) : NULL;
        free(subject);
    }
    return depth;
}

const struct stack *caches_blameless(const struct examination *examination, const struct origin *origin,
                                     const struct stack *stack)
{
    const char *sentence;
    size_t depth = depth_of_unseen_pool(origin, stack, &sentence);
    return depth ? stacks_inner_part(examination->settings->stacks, stack, depth) : stack;
}

const char *caches_blind_spot(const struct origin *origin, const struct stack *stack)
{
    const char *sentence = NULL;
    depth_of_unseen_pool(origin, stack, &sentence);
    return sentence;
}
