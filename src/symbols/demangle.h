/* Gives a symbol the name that its source uses. */
#pragma once

#include <string.h>

/* Qualified, but without return type, parameters or a suffix such as ".cold". The caller frees it. */
char *demangle(const char *symbol);

/* On macOS, the same for a name that atos has demangled. It changes `name`, and returns it. */
char *demangle_shorten(char *name);

static inline char *cut_abi_tags(char *name)
{
    for (char *tag, *end; (tag = strstr(name, "[abi:")) && (end = strchr(tag, ']'));)
        memmove(tag, end + 1, strlen(end + 1) + 1);
    return name;
}
