/*
 * The one step that leads from an address to its caller's frame.
 *
 * The processor's header lays out `struct step`, whose offsets are from the CFA. A return offset of 0 means
 * that the address is still in the link register.
 */
#pragma once

#include "agent/hooks/link.h"

#ifdef __aarch64__
#include "agent/unwind/frame_aarch64.h"
#else
#include "agent/unwind/frame_x86_64.h"
#endif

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

/* `address` lies inside an instruction of `module`, which is NULL for generated code. */
struct step step_find(const struct module *module, uintptr_t address);
