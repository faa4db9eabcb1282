#include "agent/os/foreign.h"

#include <errno.h>

uintptr_t call_foreign(uintptr_t (*function)(void *), void *argument)
{
    _Alignas(16) char registers[512];
    __asm__ volatile("fxsave64 %0" : "=m"(registers) : : "memory");
    int saved = errno;
    uintptr_t result = function(argument);
    errno = saved;
    __asm__ volatile("fxrstor64 %0" : : "m"(registers) : "memory");
    return result;
}

uintptr_t call_resolver(uintptr_t resolver)
{
    return call_foreign((uintptr_t(*)(void *))resolver, 0);
}
