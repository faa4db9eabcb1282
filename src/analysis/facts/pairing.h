/*
 * Works out which of a handle's references were never released.
 *
 * Last in, first out would blame the wrong retain: in create, retain, release, the release usually answers
 * the create. So each release goes to the reference whose stack is nearest to its own.
 */
#pragma once

#include "analysis/stacks/stacks.h"

struct reference {
    const struct stack *stack; /* NULL if unknown */
    uint64_t count;
    bool by_program;

    uint64_t unmatched; /* results */
    bool uncertain;     /* a release could as well have answered another retain */
};

typedef VEC(struct reference) reference_list;

/* The first of `taken` is the create. */
void pair_references(reference_list *taken, reference_list *released);
