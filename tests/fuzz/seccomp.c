/* The input is the seccomp filters of a run file, which any process of the run can write. */
#include "bare/seccomp.h"

#include "fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct seccomp_filters *stored = allocate(1, sizeof *stored);
    struct seccomp_filters *own = allocate(1, sizeof *own);
    memcpy(stored, data, MIN(size, sizeof *stored));
    seccomp_add_all(own, stored);
    seccomp_allows(stored, (long)size, (const long[6]){-1, 1, 4096});
    seccomp_allows(own, (long)size, (const long[6]){0});
    free(stored);
    free(own);
    return 0;
}
