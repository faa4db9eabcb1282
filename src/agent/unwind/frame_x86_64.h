/* What a stack walk has to know of x86-64. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* As DWARF numbers them. */
enum { REGISTER_FP = 6, REGISTER_SP = 7, REGISTER_RETURN = 16 };

/* Where Linux puts the interrupted registers, in bytes from the stack pointer that a handler returns with. */
enum { SIGNAL_FP = 120, SIGNAL_SP = 160, SIGNAL_PC = 168, SIGNAL_LINK = 0 };

/* The saved frame pointer and the return address lie just below the CFA. */
enum { RECORD_ENDS_FRAME = true };

struct step {
    int32_t cfa_offset;
    int16_t fp_offset;
    uint8_t kind;
    uint8_t saved_fp;
};

static inline intptr_t step_return_offset(struct step step)
{
    (void)step;
    return -8;
}

/* Returns false if a step cannot hold that offset. */
static inline bool step_set_return_offset(struct step *step, int64_t offset)
{
    return offset == step_return_offset(*step);
}

/* Whether a signal handler returns to `address`, although no unwind data says so. glibc's always does. */
static inline bool is_unmarked_signal_return(uintptr_t address)
{
    (void)address;
    return false;
}
