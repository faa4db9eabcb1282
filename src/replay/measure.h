/* What the allocator's benchmarks share: a back end that only counts, and a fair clock. */
#pragma once

#include "trace.h"

#include <caulk/caulk.h>

/* On addresses that have no memory behind them, in pages of 2 MiB if the flags ask for virtual memory. */
int create_counting_allocator(uint64_t flags, struct caulk_allocator **allocator);

/* Until a process has had a second thread, glibc's locks use no atomic instructions. This starts one. */
bool make_locks_real(void);

double now_ns(void);

/* Runs a trace once, times the steps alone, and destroys the allocator. Returns 0 or a caulk_error. */
int replay_on(struct caulk_allocator *allocator, const struct trace *trace, struct caulk_stats *stats,
              double *ns_per_pair);

/* The same on a new counting allocator. */
int replay(const struct trace *trace, uint64_t flags, struct caulk_stats *stats, double *ns_per_pair);
