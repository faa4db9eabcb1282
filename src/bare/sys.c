#include "bare/sys.h"

#include "bare/compiler.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <time.h>

int sys_open(const char *path, int flags)
{
    return (int)sys(openat, AT_FDCWD, path, flags | O_CLOEXEC, 0600);
}

long sys_read_file(const char *path, char *buffer, size_t size)
{
    int fd = sys_open(path, O_RDONLY);
    if (fd < 0)
        return fd;
    size_t filled = 0;
    long got = 0;
    while (filled < size && (got = sys(read, fd, buffer + filled, size - filled)) > 0)
        filled += (size_t)got;
    sys(close, fd);
    return got < 0 ? got : (long)filled;
}

static void *mapped(long result)
{
    return result < 0 ? NULL : (void *)result;
}

void *sys_map_file(int fd, uint64_t offset, size_t size, int protection)
{
    return mapped(sys(mmap, 0, size, protection, MAP_SHARED, fd, offset));
}

void *sys_allocate(size_t size)
{
    return mapped(sys(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

void sys_free(void *pages, size_t size)
{
    sys(munmap, pages, size);
}

COLD bool sys_readable(uintptr_t address)
{
    /* The kernel reads the signal set before it rejects the operation, so this changes nothing. */
    return page_of(address) != 0 && sys(rt_sigprocmask, -1, page_of(address), 0, 8) == -EINVAL;
}

uint64_t sys_nanoseconds(int clock)
{
    struct timespec now = {0};
    sys(clock_gettime, clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}
