/* Sets caulk's stack walk beside an independent one. */
#pragma once

#include "check.h"
#include "widget.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <string.h>

/* Prints, on one line, the frames that glibc's unwinder sees above this function. */
static NOINLINE __attribute__((unused)) void leak_and_print_frames(FILE *out)
{
    void *returns[256];
    char line[256 * 48];
    size_t length = 0;
    int count = backtrace(returns, 256);
    widget_open("leaked");
    for (int i = 1; i < count && length < sizeof line - 300; i++) {
        Dl_info info;
        struct link_map *map;
        /* An emulator's return from a signal handler lies in no module. */
        int found = dladdr1(returns[i], &info, (void **)&map, RTLD_DL_LINKMAP);
        length += (size_t)snprintf(line + length, sizeof line - length, "%s+%lu ",
                                   found ? basename(info.dli_fname) : "none",
                                   found ? (unsigned long)returns[i] - map->l_addr : 0);
    }
    fprintf(out, "%.*s\n", (int)length, line);
}
