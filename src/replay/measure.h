/* What the allocator's benchmarks share: a back end that only counts, and a fair clock. */
#pragma once

#include "trace.h"

#include <caulk/caulk.h>

/* With default options, on addresses that have no memory behind them. */
int create_counting_allocator(struct caulk_allocator **allocator);

/* Until a process has had a second thread, glibc's locks use no atomic instructions. This starts one. */
bool make_locks_real(void);

double now_ns(void);

/* Runs a trace once on a new allocator, and times the steps alone. Returns 0 or a caulk_error. */
int replay(const struct trace *trace, struct caulk_stats *stats, double *ns_per_pair);
