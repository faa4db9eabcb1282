/* Reduces a module's .eh_frame to the one step that leads from an address to its caller. */
#pragma once

#include "agent/link.h"

/* How the canonical frame address (CFA), the caller's stack pointer, is found. */
enum step_kind {
    STEP_FROM_SP,
    STEP_FROM_FP,
    STEP_THROUGH_FP, /* it is stored at an offset from the frame pointer: a realigned stack */
    STEP_SIGNAL,     /* the frame holds the interrupted registers */
    STEP_OUTERMOST,
    STEP_NO_DATA,
    STEP_UNSUPPORTED,
};

/* Where the caller's frame pointer is. */
enum saved_fp { FP_UNCHANGED, FP_AT_CFA, FP_AT_FP, FP_LOST };

/* The return address always lies just below the CFA. */
struct step {
    int32_t cfa_offset;
    int16_t fp_offset;
    uint8_t kind;
    uint8_t saved_fp;
};

/* `address` lies inside an instruction of `module`. */
struct step cfi_step(const struct module *module, uintptr_t address);
