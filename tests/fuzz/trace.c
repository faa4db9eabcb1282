/* The input is a trace for caulk-replay. */
#include "replay/trace.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct trace trace = {0};
    write_file("input.csv", data, size);
    if (trace_read("input.csv", &trace))
        free(trace.steps);
    return 0;
}
