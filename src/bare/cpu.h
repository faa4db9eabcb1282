/*
 * The processor: the few instructions that C cannot express, and the sizes of its pages.
 *
 * The kernel picks a page size from CPU_PAGE_MIN to CPU_PAGE_MAX. Whether memory can be read is the same
 * throughout a page of the least size, and whatever is aligned to the greatest is aligned on every system.
 */
#pragma once

#include <stdint.h>

#if defined __x86_64__
#include "bare/cpu_x86_64.h"
#elif defined __aarch64__
#include "bare/cpu_aarch64.h"
#else
#error "caulk runs on x86-64 and AArch64"
#endif

#define CPU_PAGE_MIN 4096UL

/* Rounds down to a page of the least size. */
static inline uintptr_t page_of(uintptr_t address)
{
    return address & ~(CPU_PAGE_MIN - 1);
}
