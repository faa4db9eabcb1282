/*
 * What the command uses of glibc that macOS lacks, under the same names. The build puts this header in
 * front of each of the command's files there.
 */
#pragma once

#include "base/extended_match.h"
#include "base/signal_wait.h"

#include <dirent.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <sys/types.h>

extern char **environ;

#define st_mtim st_mtimespec

#define FNM_EXTMATCH (1 << 20)
#define GRND_NONBLOCK 1

/* Macros, so that none clashes with a function that a later macOS gains. */
#define execvpe gnu_execvpe
#define fnmatch gnu_fnmatch
#define getrandom gnu_getrandom
#define mempcpy gnu_mempcpy
#define pipe2 gnu_pipe2
#define reallocarray gnu_reallocarray
#define sigtimedwait signal_wait
#define versionsort gnu_versionsort

/* It leaves `environ` changed, so it is only for a child that has just been forked. */
int gnu_execvpe(const char *file, char *const *arguments, char **environment);
int gnu_fnmatch(const char *pattern, const char *text, int flags);
ssize_t gnu_getrandom(void *buffer, size_t size, unsigned flags);
void *gnu_mempcpy(void *to, const void *from, size_t size);
int gnu_pipe2(int ends[2], int flags);
void *gnu_reallocarray(void *items, size_t count, size_t size);
int gnu_versionsort(const struct dirent **left, const struct dirent **right);
