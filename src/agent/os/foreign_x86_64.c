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

#define EACH_VECTOR(instruction) ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n" instruction "\n.endr"

uintptr_t call_foreign_getter(uintptr_t (*function)(void *), void *argument)
{
    _Alignas(16) char registers[16 * 16];
    __asm__ volatile(EACH_VECTOR("movaps %%xmm\\n, 16 * \\n(%0)") : : "r"(registers) : "memory");
    int saved = errno;
    uintptr_t result = function(argument);
    errno = saved;
    __asm__ volatile(EACH_VECTOR("movaps 16 * \\n(%0), %%xmm\\n") : : "r"(registers) : "memory");
    return result;
}

uintptr_t call_resolver(uintptr_t resolver)
{
    return call_foreign((uintptr_t(*)(void *))resolver, 0);
}
