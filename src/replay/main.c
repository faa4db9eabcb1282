/* caulk-replay: what the default allocator makes of an allocation trace. */
#include "measure.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 5, FAILED = 125 };

static const char usage[] =
    "usage: caulk-replay [--virtual-memory] TRACE.csv\n"
    "Replays rows of id,lower,upper,size through libcaulk, and prints the result as JSON.\n";

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int count, char **arguments)
{
    if (count == 2 && (strcmp(arguments[1], "--help") == 0 || strcmp(arguments[1], "-h") == 0))
        return fputs(usage, stdout) < 0 ? FAILED : 0;
    uint64_t flags = count > 1 && strcmp(arguments[1], "--virtual-memory") == 0 ? CAULK_VIRTUAL_MEMORY : 0;
    if (count != (flags ? 3 : 2)) {
        fputs(usage, stderr);
        return FAILED;
    }
    struct trace trace;
    if (!trace_read(arguments[count - 1], &trace))
        return FAILED;

    struct caulk_stats stats;
    double times[ROUNDS];
    int error = make_locks_real() ? 0 : caulk_fail(CAULK_ERROR_HOST_MEMORY, "cannot start a thread");
    for (int round = 0; !error && round < ROUNDS; round++)
        error = replay(&trace, flags, &stats, &times[round]);
    free(trace.steps);
    if (error) {
        fprintf(stderr, "%s: %s\n", arguments[count - 1], caulk_error_message());
        return FAILED;
    }
    qsort(times, ROUNDS, sizeof *times, compare);
    printf("{\"pairs\": %zu, \"ns_per_pair\": %.1f, \"peak_live_bytes\": %zu, \"peak_reserved_bytes\": %zu, "
           "\"backend_allocations\": %" PRIu64 "}\n",
           trace.pairs, times[ROUNDS / 2], stats.peak_requested, stats.peak_reserved,
           stats.backend_allocations);
    return fflush(stdout) ? FAILED : 0;
}
