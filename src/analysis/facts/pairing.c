#include "analysis/facts/pairing.h"

#include <string.h>

struct candidate {
    struct reference *taken, *released;
    unsigned nearness;
    size_t order;
};

static const struct frame *from_root(const struct stack *stack, size_t depth)
{
    return &stack->frames.items[stack->frames.count - 1 - depth];
}

/* Whether two functions are members of one class, such as a constructor and its destructor. */
static bool same_class(const char *a, const char *b)
{
    const char *end = NULL;
    for (const char *at = a; at && (at = strstr(at, "::")); at += 2)
        end = at;
    return end && b && strncmp(a, b, (size_t)(end - a) + 2) == 0;
}

/* A sum in which each kind of evidence outweighs all that follow it. */
static unsigned nearness(const struct reference *taken, const struct reference *released)
{
    const struct stack *a = taken->stack;
    const struct stack *b = released->stack;
    unsigned score = taken->by_program == released->by_program;
    unsigned shared = 0;
    while (a && b && shared < MIN(a->frames.count, b->frames.count) &&
           frame_key(from_root(a, shared)) == frame_key(from_root(b, shared)))
        shared++;
    score = score << 16 | MIN(shared, 0xffffU);
    score = score << 1 | (taken->count == released->count);
    if (!a || !b)
        return score << 3;

    const struct frame *x = &a->frames.items[0];
    const struct frame *y = &b->frames.items[0];
    score = score << 1 | (x->place->function && same_text(x->place->function, y->place->function));
    score = score << 1 | same_class(x->place->function, y->place->function);
    return score << 1 |
           (x->binary == y->binary && (!x->place->file || same_text(x->place->file, y->place->file)));
}

/* Among equals the create comes first. */
static int nearest_first(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    return a->nearness != b->nearness ? ORDER(b->nearness, a->nearness) : ORDER(a->order, b->order);
}

void pair_references(reference_list *taken, reference_list *released)
{
    VEC(struct candidate) candidates = {0};
    vec_each (release, released)
        release->unmatched = release->count;
    vec_each (reference, taken) {
        reference->unmatched = reference->count;
        vec_each (release, released) {
            struct candidate candidate = {reference, release, nearness(reference, release), candidates.count};
            *vec_add(&candidates) = candidate;
        }
    }
    vec_sort(&candidates, nearest_first);

    VEC(const struct candidate *) made = {0};
    vec_each (candidate, &candidates) {
        uint64_t count = MIN(candidate->taken->unmatched, candidate->released->unmatched);
        candidate->taken->unmatched -= count;
        candidate->released->unmatched -= count;
        if (count && candidate->taken != taken->items)
            *vec_add(&made) = candidate;
    }

    /* Where a release was just as near to a retain that stayed unmatched, either may be the one. */
    vec_each (pair, &made) {
        vec_each (other, taken) {
            if (other != (*pair)->taken && other != taken->items && other->unmatched &&
                nearness(other, (*pair)->released) == (*pair)->nearness)
                other->uncertain = (*pair)->taken->uncertain = true;
        }
    }
    free(made.items);
    free(candidates.items);
}
