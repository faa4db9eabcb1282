#include "cli/doctor_probe.h"

#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

int doctor_probe(void)
{
    void (*allocated)(const void *, uintptr_t, size_t, int, const char *, const char *) =
        dlsym(RTLD_DEFAULT, "caulk_agent_allocated");
    void (*released)(const void *, uintptr_t) = dlsym(RTLD_DEFAULT, "caulk_agent_released");
    if (!allocated || !released)
        return 1;
    for (uintptr_t block = 1; block <= 2 * (uintptr_t)PROBE_LEAKS; block++) {
        allocated(NULL, block, 1, 0, NULL, NULL);
        if (block % 2)
            released(NULL, block);
    }
    return 0;
}
