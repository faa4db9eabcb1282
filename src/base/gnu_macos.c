#include "base/gnu_macos.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#undef fnmatch

int gnu_execvpe(const char *file, char *const *arguments, char **environment)
{
    environ = environment;
    return execvp(file, arguments);
}

int gnu_fnmatch(const char *pattern, const char *text, int flags)
{
    if (flags == FNM_EXTMATCH)
        return extended_match(pattern, text) ? 0 : FNM_NOMATCH;
    return fnmatch(pattern, text, flags);
}

ssize_t gnu_getrandom(void *buffer, size_t size, unsigned flags)
{
    (void)flags;
    arc4random_buf(buffer, size);
    return (ssize_t)size;
}

void *gnu_mempcpy(void *to, const void *from, size_t size)
{
    return (char *)memcpy(to, from, size) + size;
}

/* The command has one thread, so nothing can fork between the steps. */
int gnu_pipe2(int ends[2], int flags)
{
    if (pipe(ends) != 0)
        return -1;
    for (int i = 0; i < 2; i++) {
        fcntl(ends[i], F_SETFD, flags & O_CLOEXEC ? FD_CLOEXEC : 0);
        fcntl(ends[i], F_SETFL, flags & O_NONBLOCK);
    }
    return 0;
}

void *gnu_reallocarray(void *items, size_t count, size_t size)
{
    size_t bytes;
    if (!__builtin_mul_overflow(count, size, &bytes))
        return realloc(items, bytes);
    errno = ENOMEM;
    return NULL;
}

/* Where the names first differ, the longer number is the greater. */
int gnu_versionsort(const struct dirent **left, const struct dirent **right)
{
    const char *a = (*left)->d_name;
    const char *b = (*right)->d_name;
    size_t same = 0;
    while (a[same] && a[same] == b[same])
        same++;
    int more_digits = (int)strspn(a + same, "0123456789") - (int)strspn(b + same, "0123456789");
    return more_digits ? more_digits : strcmp(a, b);
}
