#include "symbols/demangle.h"

#include "base/memory.h"

static void cut_parameters(char *name)
{
    char *close = strrchr(name, ')');
    if (!close || close[1 + strspn(close + 1, " constvlaie&")] != '\0')
        return;
    int depth = 0;
    for (char *at = close; at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (!depth) {
            *at = '\0';
            return;
        }
    }
}

/* Only templates carry a return type. It ends at the last space that lies in no bracket. */
static void cut_return_type(char *name)
{
    char *start = name;
    int depth = 0;
    for (char *at = name; *at; at++) {
        if (!depth && (at == name || at[-1] == ' ' || at[-1] == ':') && strncmp(at, "operator", 8) == 0)
            break;
        depth += (strchr("<({[", *at) != NULL) - (strchr(">)}]", *at) != NULL);
        if (!depth && *at == ' ' && strncmp(at, " const::", 8) != 0)
            start = at + 1;
    }
    memmove(name, start, strlen(start) + 1);
}

char *demangle_shorten(char *name)
{
    cut_parameters(name);
    cut_return_type(name);
    return cut_abi_tags(name);
}

/* Frames come demangled from atos. This leaves only the name of a hooked function. */
char *demangle(const char *symbol)
{
    return copy_text(symbol);
}
