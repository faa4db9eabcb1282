/* macOS has no stable system calls, so these go through libSystem and put errno back. */
#include "bare/sys.h"

#include "bare/compiler.h"

#include <errno.h>
#include <fcntl.h>
#include <mach/mach.h>
#include <pthread.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* The call's result, or a negative errno. */
#define quietly(call)                                                                                        \
    ({                                                                                                       \
        int saved_errno = errno;                                                                             \
        long outcome = (long)(call);                                                                         \
        outcome = outcome == -1 ? -errno : outcome;                                                          \
        errno = saved_errno;                                                                                 \
        outcome;                                                                                             \
    })

int sys_open(const char *path, int flags)
{
    return (int)quietly(open(path, flags | O_CLOEXEC, 0600));
}

void sys_close(int fd)
{
    quietly(close(fd));
}

int sys_access(const char *path, int mode)
{
    return (int)quietly(access(path, mode));
}

void sys_unlink(const char *path)
{
    quietly(unlink(path));
}

long sys_read_at(int fd, void *buffer, size_t size, uint64_t offset)
{
    return quietly(pread(fd, buffer, size, (off_t)offset));
}

static uint64_t in_nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static struct sys_file describe(const struct stat *status)
{
    return (struct sys_file){(uint64_t)status->st_dev, status->st_ino, (uint64_t)status->st_size,
                             in_nanoseconds(status->st_mtimespec)};
}

struct sys_file sys_describe(const char *path)
{
    struct stat status = {0};
    quietly(stat(path, &status));
    return describe(&status);
}

struct sys_file sys_describe_open(int fd)
{
    struct stat status = {0};
    quietly(fstat(fd, &status));
    return describe(&status);
}

int sys_reserve(int fd, uint64_t offset, uint64_t size)
{
    /* Passing this limit would raise SIGXFSZ. */
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    quietly(getrlimit(RLIMIT_FSIZE, &limit));
    if (offset + size > limit.rlim_cur)
        return -EFBIG;
    fstore_t store = {.fst_flags = F_ALLOCATEALL, .fst_posmode = F_PEOFPOSMODE, .fst_length = (off_t)size};
    long error = quietly(fcntl(fd, F_PREALLOCATE, &store));
    return (int)(error && error != -ENOTSUP ? error : quietly(ftruncate(fd, (off_t)(offset + size))));
}

/* Here a mapping does not keep a lock alive, so a descriptor has to. */
static struct {
    int fd;
    struct sys_file file;
} locked;

/* The program may have closed the descriptor, and been given its number again. */
static void leave_lock_to_parent(void)
{
    struct sys_file file = sys_describe_open(locked.fd);
    if (file.inode && file.inode == locked.file.inode && file.device == locked.file.device)
        sys_close(locked.fd);
}

void sys_lock_for_life(int fd)
{
    enum { OUT_OF_THE_WAY = 200 };
    while (quietly(flock(fd, LOCK_EX)) == -EINTR)
        continue;
    if (!locked.file.inode)
        quietly(pthread_atfork(NULL, NULL, leave_lock_to_parent));
    locked.file = sys_describe_open(fd);
    locked.fd = (int)quietly(fcntl(fd, F_DUPFD_CLOEXEC, OUT_OF_THE_WAY));
    if (locked.fd < 0)
        locked.fd = (int)quietly(fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

static void *mapped(long result)
{
    return result < 0 ? NULL : (void *)result;
}

void *sys_map_file(int fd, uint64_t offset, size_t size, int protection)
{
    return mapped(quietly(mmap(NULL, size, protection, MAP_SHARED, fd, (off_t)offset)));
}

/* NOLINTNEXTLINE(readability-non-const-parameter): Linux maps it again */
void *sys_extend_mapped(const char *path, char *page, struct sys_range range)
{
    (void)path, (void)page, (void)range;
    return NULL;
}

void sys_keep_from_children(void *pages, size_t size)
{
    quietly(minherit(pages, size, VM_INHERIT_NONE));
}

void *sys_allocate(size_t size)
{
    return mapped(quietly(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0)));
}

void sys_free(void *pages, size_t size)
{
    quietly(munmap(pages, size));
}

COLD bool sys_readable(uintptr_t address)
{
    char byte;
    vm_size_t copied;
    return vm_read_overwrite(mach_task_self(), address, 1, (vm_address_t)&byte, &copied) == KERN_SUCCESS;
}

uint64_t sys_nanoseconds(int clock)
{
    return clock_gettime_nsec_np((clockid_t)clock);
}

uint64_t sys_uptime(void)
{
    return sys_nanoseconds(CLOCK_MONOTONIC_RAW);
}

void sys_yield(void)
{
    sched_yield();
}

bool sys_sleep(long nanoseconds)
{
    return quietly(nanosleep(&(struct timespec){.tv_nsec = nanoseconds}, NULL)) == 0;
}

int32_t sys_pid(void)
{
    return getpid();
}

int32_t sys_parent_pid(void)
{
    return getppid();
}

int32_t sys_thread_id(void)
{
    uint64_t id = 0;
    pthread_threadid_np(NULL, &id);
    return (int32_t)(id & INT32_MAX);
}

void sys_host_name(char *buffer, size_t size)
{
    if (quietly(gethostname(buffer, size)) != 0)
        buffer[0] = '\0';
    buffer[size - 1] = '\0';
}
