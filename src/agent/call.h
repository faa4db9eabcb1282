/* A hooked call, as the thunk lays it out on the stack and hands it to C. */
#pragma once

#define CALL_ARGUMENTS 0
#define CALL_RESULT 48
#define CALL_HOOK 56
#define CALL_TARGET 64
#define CALL_SCRATCH 120
#define CALL_SIZE 128

#ifndef __ASSEMBLER__

#include "agent/link.h"
#include "recording/format.h"

#include <stddef.h>

struct call {
    uint64_t registers[REGISTER_WORDS];
    uint64_t result;
    struct hook *hook;
    uintptr_t target;

    struct thread *thread;
    uint32_t depth;           /* of the hooked calls around this one */
    uint32_t spare_out_count; /* stands in for an out count that the caller declined */
    uint64_t entered;         /* the clock */

    /* What a release leaves for when it returns. */
    rec_ref misuse;
    rec_ref released_tally;
    uint32_t released_scope;
    uint32_t reserved;
    uint64_t released_value;

    uint64_t scratch;

    /* From here on it is the caller's own stack. */
    uintptr_t caller_frame_pointer;
    uintptr_t return_address;
    uint64_t stack[];
};

_Static_assert(offsetof(struct call, result) == CALL_RESULT && offsetof(struct call, hook) == CALL_HOOK &&
                   offsetof(struct call, target) == CALL_TARGET &&
                   offsetof(struct call, scratch) == CALL_SCRATCH &&

                   offsetof(struct call, caller_frame_pointer) == CALL_SIZE,
               "the thunk's layout");

enum { CALL_PASS = -1 };

/*
 * Sets `target`, and returns how many words of stack arguments the thunk must copy for it. After
 * CALL_PASS the thunk jumps to the target instead, and call_leave is not called.
 */
long call_enter(struct call *call);
void call_leave(struct call *call);

/* Where a hooked function returns to. */
extern const char thunk_return[] __attribute__((visibility("hidden")));

static inline uint64_t *call_word(struct call *call, unsigned word)
{
    return word < REGISTER_WORDS ? &call->registers[word] : &call->stack[word - REGISTER_WORDS];
}

/* Where an operand's value lies, or NULL if it has none or its struct is absent. */
static inline const void *call_operand(struct call *call, struct operand operand)
{
    if (operand.place == PLACE_NONE)
        return NULL;
    if (operand.place == PLACE_RESULT)
        return &call->result;
    const uint64_t *word = call_word(call, operand.word);
    if (operand.place == PLACE_ARGUMENT)
        return word;
    return *word ? (const char *)*word + operand.offset : NULL;
}

static inline uint64_t call_value(struct call *call, struct operand operand)
{
    const uint64_t *place = call_operand(call, operand);
    return place ? *place : 0;
}

/* Counts have 32 bits: the rest of their register or stack word is undefined. */
static inline uint32_t call_count(struct call *call, struct operand operand)
{
    const uint32_t *place = call_operand(call, operand);
    return place ? *place : 0;
}

#endif
