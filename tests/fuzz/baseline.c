/* The input is a baseline. */
#include "analysis/compare/baseline.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct baseline *baseline = NULL;
    write_file("input.json", data, size);
    free(baseline_read("input.json", &baseline));
    if (baseline)
        baseline_free(baseline);
    return 0;
}
