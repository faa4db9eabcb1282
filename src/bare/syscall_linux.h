/* Any Linux system call, as sys(NAME, ARGUMENTS...), with the promises of sys.h. */
#pragma once

#include "bare/sys.h"

#include <sys/syscall.h>

long sys_call(long number, long a, long b, long c, long d, long e, long f);

#define SYS_PAD(number, a, b, c, d, e, f, ...)                                                               \
    sys_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define sys(name, ...) SYS_PAD(SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0)

/* A file of /proc/self, most of which are empty or gone once the main thread has ended. */
#define SYS_OWN(name) (sys_access("/proc/self/exe", 0) == 0 ? "/proc/self/" name : "/proc/thread-self/" name)

/* Reads up to `size` bytes from the start of a file and returns how many. */
long sys_read_file(const char *path, char *buffer, size_t size);
