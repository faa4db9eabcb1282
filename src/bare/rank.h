/* A process's rank in a job, by the variables that MPI, Slurm and torchrun set. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* 1 + the rank, or 0 outside a job. */
uint32_t rank_from(char *const *environment);

/* Whether it has a rank, and its job is not known to have only that one. */
bool rank_has_peers(char *const *environment);
