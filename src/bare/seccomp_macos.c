/* macOS has no seccomp. */
#include "bare/seccomp.h"

uint32_t seccomp_count(void)
{
    return 0;
}
