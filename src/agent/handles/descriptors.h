/*
 * File descriptors that an API has exported. Programs close them in more ways than could be hooked, so caulk
 * asks the kernel now and then whether each still names the same file. Thread-safe.
 */
#pragma once

#include "agent/stacks/site.h"

void descriptors_add(struct process *process, uint64_t key, uint16_t type);

/* A library has taken one over, whichever API it came from. */
void descriptors_take(struct site *site, uint64_t key);

/* Ends those of the next few that have been closed. */
void descriptors_sweep(struct thread *thread);

/* The same for all, after the exit handlers. */
void descriptors_sweep_at_exit(void);
