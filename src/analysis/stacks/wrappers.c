#include "analysis/stacks/wrappers.h"

#include "bare/text.h"
#include "base/embedded.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

struct wrappers {
    const text_list *skipped;
    struct map answers; /* by place */
};

struct wrappers *wrappers_new(const text_list *skipped)
{
    struct wrappers *wrappers = allocate(1, sizeof *wrappers);
    wrappers->skipped = skipped;
    return wrappers;
}

void wrappers_free(struct wrappers *wrappers)
{
    map_clear(&wrappers->answers);
    free(wrappers);
}

/* What follows the pattern in the first line that fits, or NULL. */
static const char *find_line(const char *kind, const char *text)
{
    size_t length = strlen(kind);
    for (const char *line = embedded_wrappers[0].text; text && line; line = strchr(line, '\n')) {
        char pattern[256];
        int used;
        line += *line == '\n';
        if (strncmp(line, kind, length) == 0 && sscanf(line + length, "%255s%n", pattern, &used) == 1 &&
            fnmatch(pattern, text, FNM_EXTMATCH) == 0)
            return line + length + used;
    }
    return NULL;
}

bool wrappers_list(const char *kind, const char *text)
{
    return find_line(kind, text);
}

uint64_t wrappers_number(const char *kind, const char *text)
{
    const char *rest = find_line(kind, text);
    return rest ? strtoull(rest, NULL, 10) : 0;
}

bool wrappers_is_system(const char *path)
{
    return wrappers_list("system", file_name(path));
}

bool wrappers_is_vendor(const char *path)
{
    return wrappers_list("vendor", file_name(path));
}

bool wrappers_is_private(const struct stack *stack, const char *type)
{
    const char *function = stack->frames.items[0].place->function;
    char *subject = function ? format("%s:%s", function, type) : NULL;
    bool is_private = wrappers_list("private", subject);
    free(subject);
    return is_private;
}

char *wrappers_binding(const struct stack *stack)
{
    for (const struct frame *frame = stack->frames.items; frame < stack_site(stack); frame++) {
        const char *path = frame->binary ? binary_path(frame->binary) : frame->place->file;
        const char *name = wrappers_list("package", path) ? text_after_last(path, "-packages/") : NULL;
        /* A module that lies in no package, as cffi's does, only passes on another's calls. */
        if (name && strchr(name, '/'))
            return format("%.*s", (int)strcspn(name, "./"), name);
    }
    return NULL;
}

bool wrappers_is_interpreter(const struct frame *frame)
{
    return wrappers_list("language", frame_module(frame));
}

bool wrappers_is_dispatcher(const struct frame *frame)
{
    return wrappers_is_interpreter(frame) ||
           (!frame->binary && wrappers_list("dispatch", frame->place->function));
}

/* "make" fits "gpu::Pool<int>::make", as does "Pool::make". */
static bool function_fits(const char *pattern, const char *function)
{
    char *plain = copy_text(function);
    size_t length = 0;
    int depth = 0;
    for (const char *c = function; *c; c++) {
        depth += *c == '<';
        if (!depth)
            plain[length++] = *c;
        depth -= depth && *c == '>';
    }
    plain[length] = '\0';
    bool fits = strcmp(pattern, function) == 0 || fnmatch(pattern, function, 0) == 0 ||
                fnmatch(pattern, plain, 0) == 0;
    for (const char *part = plain; !fits && (part = strstr(part, "::"));)
        fits = fnmatch(pattern, part += 2, 0) == 0;
    free(plain);
    return fits;
}

static bool is_wrapper(const struct wrappers *wrappers, const struct frame *frame)
{
    const char *function = frame->place->function;
    const char *module = frame_module(frame);
    vec_each (pattern, wrappers->skipped)
        if ((function && function_fits(*pattern, function)) ||
            (frame->place->file && strchr(*pattern, '/') && fnmatch(*pattern, frame->place->file, 0) == 0) ||
            (module && strstr(*pattern, ".so") && fnmatch(*pattern, module, 0) == 0))
            return true;
    return wrappers_list("function", function) || (!frame->place->line && wrappers_list("entry", function)) ||
           wrappers_list("file", frame->place->file) ||
           (module &&
            (wrappers_list("system", module) || wrappers_list("module", binary_path(frame->binary))));
}

static bool is_installed(const struct frame *frame)
{
    return wrappers_list("package", frame->binary ? binary_path(frame->binary) : frame->place->file) ||
           wrappers_list("package", frame->place->file) ||
           (!frame->binary && wrappers_list("starter", frame->place->file)) || wrappers_is_interpreter(frame);
}

enum frame_owner wrappers_owner(struct wrappers *wrappers, const struct frame *frame)
{
    enum frame_owner owner = map_get(&wrappers->answers, (uintptr_t)frame->place, 0);
    if (!owner) {
        owner = is_wrapper(wrappers, frame) ? FRAME_OF_WRAPPER
                : is_installed(frame)       ? FRAME_OF_PACKAGE
                                            : FRAME_OF_USER;
        map_set(&wrappers->answers, (uintptr_t)frame->place, 0, owner);
    }
    return owner;
}
