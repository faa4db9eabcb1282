/*
 * Linux system calls without libc, for code that runs inside the watched program.
 *
 * They leave errno alone, are no cancellation points, and pass through no other tool's interceptors.
 * A failure is a negative errno.
 */
#pragma once

#include "bare/cpu_x86_64.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

#define SYS_PAD(number, a, b, c, d, e, f, ...)                                                               \
    cpu_syscall(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define sys(name, ...) SYS_PAD(SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0)

/* The descriptor is closed on exec, and a file that it creates is private to its owner. */
int sys_open(const char *path, int flags);

/* Reads up to `size` bytes from the start of a file and returns how many. */
long sys_read_file(const char *path, char *buffer, size_t size);

/* Maps part of a file, shared, or returns NULL. */
void *sys_map_file(int fd, uint64_t offset, size_t size, int protection);

/* Zeroed private pages, or NULL. */
void *sys_allocate(size_t size);
void sys_free(void *pages, size_t size);

/* Whether the page of `address` can be read, found out without touching it. */
bool sys_readable(uintptr_t address);

uint64_t sys_nanoseconds(int clock);

static inline uintptr_t page_of(uintptr_t address)
{
    return address & ~(CPU_PAGE_SIZE - 1);
}
