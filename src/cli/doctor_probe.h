/* The small program that `caulk doctor` checks: caulk itself, started again under its own agent. */
#pragma once

#define PROBE_VARIABLE "CAULK_DOCTOR_PROBE"

enum { PROBE_LEAKS = 40, PROBE_LEAST_FRAMES = 3 };

/* Makes two blocks in each round through a hooked function, and frees one. */
int doctor_probe(void);
