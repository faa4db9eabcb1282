/* Tells which addresses a stack walk may read, so that wrong unwind data cannot crash the program. */
#pragma once

#include "bare/sys.h"

struct stack_memory {
    uintptr_t low, top; /* known to be readable, and to be this thread's own stack */
    uintptr_t start;    /* where its first frame begins */
    uintptr_t floor;    /* anything lower is another stack: a coroutine's, or one for signals */
};

void stack_memory_start(struct stack_memory *memory);

void stack_memory_extend(struct stack_memory *memory, uintptr_t sp);

/* Extends the known range down to `sp`, if that is on the thread's own stack. */
static inline void stack_memory_reach(struct stack_memory *memory, uintptr_t sp)
{
    if (sp < memory->low && sp >= memory->floor)
        stack_memory_extend(memory, sp);
}

/* An address on another stack costs a system call. */
static inline bool stack_memory_readable(const struct stack_memory *memory, uintptr_t address)
{
    return (address >= memory->low && address < memory->top) || sys_readable(address);
}

bool stack_memory_probe(uintptr_t first, uintptr_t last);

/* Whether all from `first`, which is in use, up to `last` can be read. */
static inline bool stack_memory_spans(const struct stack_memory *memory, uintptr_t first, uintptr_t last)
{
    return __builtin_expect(first >= memory->low && last < memory->top, 1) || stack_memory_probe(first, last);
}
