#include "symbols/demangle.h"

#include "base/memory.h"

#include <dlfcn.h>
#include <string.h>

typedef char *demangler(const char *symbol, char *buffer, size_t *length, int *status);

/* Loaded on demand: it is on every machine that runs C++, and caulk needs no C++ compiler to build. */
static demangler *find_demangler(void)
{
    static const char *const libraries[] = {"libstdc++.so.6", "libc++abi.so.1"};
    static demangler *found;
    static size_t tried;
    while (!found && tried < COUNT_OF(libraries)) {
        void *library = dlopen(libraries[tried++], RTLD_LAZY | RTLD_LOCAL);
        if (library)
            *(void **)&found = dlsym(library, "__cxa_demangle");
    }
    return found;
}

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

static void cut_abi_tags(char *name)
{
    for (char *tag, *end; (tag = strstr(name, "[abi:")) && (end = strchr(tag, ']'));)
        memmove(tag, end + 1, strlen(end + 1) + 1);
}

/* Rust's older mangling passes for C++, with a hash at the end and its own escapes. */
static void tidy_rust(char *name)
{
    static const char *const escapes[][2] = {{"_$LT$", "<"},  {"$LT$", "<"},  {"$GT$", ">"},  {"$u20$", " "},
                                             {"$RF$", "&"},   {"$C$", ","},   {"$LP$", "("},  {"$RP$", ")"},
                                             {"_$u7b$", "{"}, {"$u7b$", "{"}, {"$u7d$", "}"}, {"..", "::"}};
    size_t length = strlen(name);
    char *hash = name + length - MIN(length, sizeof "::h0123456789abcdef" - 1);
    if (strncmp(hash, "::h", 3) != 0 || strspn(hash + 3, "0123456789abcdef") != 16)
        return;
    char *to = name;
    for (const char *from = name; from < hash;) {
        size_t i = 0;
        while (i < COUNT_OF(escapes) && strncmp(from, escapes[i][0], strlen(escapes[i][0])) != 0)
            i++;
        if (i < COUNT_OF(escapes)) {
            to = mempcpy(to, escapes[i][1], strlen(escapes[i][1]));
            from += strlen(escapes[i][0]);
        } else {
            *to++ = *from++;
        }
    }
    *to = '\0';
}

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

char *demangle_shorten(char *name)
{
    cut_parameters(name);
    cut_return_type(name);
    cut_abi_tags(name);
    tidy_rust(name);
    return name;
}

char *demangle(const char *symbol)
{
    char *plain = copy_text(symbol);
    cut_compiler_suffix(plain);
    demangler *demangle_cxx = strncmp(plain, "_Z", 2) == 0 ? find_demangler() : NULL;
    char *name = demangle_cxx ? demangle_cxx(plain, NULL, NULL, NULL) : NULL;
    if (!name)
        return plain;
    free(plain);
    return demangle_shorten(name);
}
