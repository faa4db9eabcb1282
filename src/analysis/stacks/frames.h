/* Gives the frames of a recorded stack their functions, files and lines, whatever their language. */
#pragma once

#include "analysis/stacks/stacks.h"

struct namer;

struct namer *namer_new(const text_list *folders);
void namer_free(struct namer *namer);

/* `callee` is the symbol of the function that the stack called. */
void namer_add_frames(struct namer *namer, struct stack *stack, struct recording *recording,
                      const struct rec_stack *stored, const char *callee);
