/* A process's rank in a job, by the variables that MPI, Slurm and torchrun set. */
#pragma once

#include <stdint.h>

/* 1 + the rank, or 0 outside a job. */
uint32_t rank_from(char *const *environment);
