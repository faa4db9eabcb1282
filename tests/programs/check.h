/* What every test program needs. CHECK ends one whose own assumptions do not hold. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))

static inline __attribute__((noreturn)) void check_failed(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    exit(70);
}
