#include "base/fail.h"

#include "base/utf8.h"

#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static PRINTF(1, 0) void print_line(const char *message, va_list arguments)
{
    char line[2 * PATH_MAX];
    vsnprintf(line, sizeof line, message, arguments);
    fputs("caulk: ", stderr);
    utf8_print(stderr, line);
    fputc('\n', stderr);
}

static bool silenced;

void complain_no_more(void)
{
    silenced = true;
}

void complain(const char *message, ...)
{
    if (silenced)
        return;
    va_list arguments;
    va_start(arguments, message);
    print_line(message, arguments);
    va_end(arguments);
}

void fail(const char *message, ...)
{
    va_list arguments;
    va_start(arguments, message);
    print_line(message, arguments);
    va_end(arguments);
    exit(STATUS_CAULK_FAILED);
}
