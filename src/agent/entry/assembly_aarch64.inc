/* Assembler macros for what ELF and Mach-O spell differently. */
#pragma once

#ifdef __APPLE__

#define NAME(symbol) _##symbol

    .macro label_inside symbol
    .globl \symbol
    .private_extern \symbol
    .alt_entry \symbol
\symbol:
    .endm

    .macro begin_function symbol
\symbol:
    .cfi_startproc
    .endm

    .macro end_function symbol
    .cfi_endproc
    .endm

    .macro load_address register, symbol
    adrp \register, \symbol@PAGE
    add \register, \register, \symbol@PAGEOFF
    .endm

    /* Only arm64e programs sign and guard, and they cannot load this code. */
    .macro landing_pad
    .endm

    .macro sign_return
    .endm

    .macro check_return
    .endm

#else

#define NAME(symbol) symbol

    .macro label_inside symbol
    .globl \symbol
    .hidden \symbol
\symbol:
    .endm

    .macro begin_function symbol
    .type \symbol, %function
\symbol:
    .cfi_startproc
    .endm

    .macro end_function symbol
    .cfi_endproc
    .size \symbol, . - \symbol
    .endm

    .macro load_address register, symbol
    adrp \register, \symbol
    add \register, \register, :lo12:\symbol
    .endm

    /* Written as hints, which older assemblers accept and older processors ignore. */
    .macro landing_pad
    hint #34 /* bti c */
    .endm

    .macro sign_return
    hint #25 /* paciasp */
    .cfi_window_save /* the older name of negate_ra_state */
    .endm

    .macro check_return
    hint #29 /* autiasp */
    .cfi_window_save
    .endm

    .section .note.GNU-stack, "", %progbits

    /* One object without this note would turn BTI off for the whole library. */
    .section .note.gnu.property, "a"
    .balign 8
    .long 4, 16, 5 /* NT_GNU_PROPERTY_TYPE_0 */
    .asciz "GNU"
    .long 0xc0000000, 4, 3, 0 /* GNU_PROPERTY_AARCH64_FEATURE_1_AND: BTI and PAC */

#endif
