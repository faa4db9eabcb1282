/* Any Linux system call, as sys(NAME, ARGUMENTS...), with the promises of sys.h. */
#pragma once

#include "bare/sys.h"

#include <sys/syscall.h>

#define SYS_PAD(number, a, b, c, d, e, f, ...)                                                               \
    cpu_linux_syscall(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define sys(name, ...) SYS_PAD(SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0)
