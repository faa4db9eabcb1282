#include "symbols/demangle.h"

#include "base/memory.h"

#define HAVE_DECL_BASENAME 1 /* or libiberty declares one of its own */
#include <demangle.h>
#include <string.h>

static void cut_compiler_suffix(char *name)
{
    static const char *const suffixes[] = {"@",      ".cold",      ".constprop.", ".isra.",
                                           ".part.", ".lto_priv.", ".llvm.",      ".localalias"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char *suffix = strstr(name, suffixes[i]);
        if (suffix && suffix != name)
            *suffix = '\0';
    }
}

char *demangle(const char *symbol)
{
    char *plain = copy_text(symbol);
    cut_compiler_suffix(plain);
    /* Rust comes first, since its older names pass for those of C++. */
    char *name = rust_demangle(plain, DMGL_NO_OPTS);
    name = name ? name : cplus_demangle_v3(plain, DMGL_NO_OPTS);
    if (!name)
        return plain;
    free(plain);
    return cut_abi_tags(name);
}
