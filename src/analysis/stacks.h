/* Recorded stacks with their symbols, and the frame of each that is the user's call site. */
#pragma once

#include "recording/reader.h"
#include "symbols/symbols.h"

struct frame {
    const struct place *place;   /* never NULL */
    const struct binary *binary; /* NULL for code in no module */
};

/* Equal stacks are one object, even if they come from different processes. */
struct stack {
    const char *call;
    VEC(struct frame) frames; /* from the API's caller outward; never empty */
    size_t site;              /* the first frame that is neither a known runtime's nor skipped */
    bool cut;                 /* its outer frames are missing */
};

struct stacks;

/* `skipped` must outlive the result. */
struct stacks *stacks_new(const text_list *skipped);
void stacks_free(struct stacks *stacks);

/* NULL if the recording has no such stack. */
const struct stack *stacks_get(struct stacks *stacks, struct recording *recording, rec_ref ref);

/* The name of the frame's file without its folder, or NULL. */
const char *frame_module(const struct frame *frame);

/* Equal for frames at one line of one function or, without debug information, at one address. */
uint64_t frame_key(const struct frame *frame);

static inline const struct frame *stack_site(const struct stack *stack)
{
    return &stack->frames.items[stack->site];
}
