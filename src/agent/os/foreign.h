/*
 * Calls code other than the agent's own from inside a hooked call.
 *
 * On x86-64 the agent is compiled to use no floating-point or vector register, so the thunk need not save
 * the program's arguments and results in them. Foreign code makes no such promise, and may change errno.
 */
#pragma once

#include <stdint.h>

uintptr_t call_foreign(uintptr_t (*function)(void *), void *argument);

/* The same at a fraction of the cost, for code that does no floating-point arithmetic. */
uintptr_t call_foreign_getter(uintptr_t (*function)(void *), void *argument);

/* Asks an IFUNC resolver for its function, as the dynamic linker would. */
uintptr_t call_resolver(uintptr_t resolver);
