/*
 * Errands for the agent's Python code, the guest. A hooked call can come anywhere, so it only asks. The
 * interpreter then runs the guest on its main thread between two instructions, as it does a signal's handler.
 */
#pragma once

#include <stdbool.h>

enum errand {
    ERRAND_ATTACH = 1, /* to the frameworks that have been imported */
    ERRAND_SOURCES = 2,
    ERRAND_OUT_OF_MEMORY = 4,
    ERRAND_EXIT = 8,
};

/* The calling thread must have Python frames, which show that the interpreter is running. */
void errands_ask(enum errand errand);

/* Asks for ERRAND_ATTACH if a library has been loaded since the last, or if that wanted another. */
void errands_ask_if_due(void);
void errands_want_another(void);

/* The interpreter calls this. It is in python/guest.c. Returns 0, or -1 with an exception. */
int errands_run(unsigned errands);
