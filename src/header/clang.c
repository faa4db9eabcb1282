#include "header/clang.h"

#include "base/fail.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ; /* NOLINT(readability-redundant-declaration): macOS declares it nowhere */

#define PROBE "caulk_probe_"

static FILE *temporary_file(void)
{
    FILE *file = tmpfile();
    if (!file)
        fail("cannot create a temporary file: %s", strerror(errno));
    return file;
}

/* Parses the headers and then `more`. With `more`, only that is dumped, and mistakes in it are expected. */
static FILE *run(const struct sources *sources, const char *more)
{
    VEC(const char *) command = {0};
    static const char *const start[] = {"clang",          "-fsyntax-only", "-w",       "-Xclang",
                                        "-ast-dump=json", "-xc",           "-include", "stddef.h"};
    static const char *const probing[] = {"-ferror-limit=0", "-Xclang", ("-ast-dump-filter=" PROBE)};
    for (size_t i = 0; i < COUNT_OF(start); i++)
        *vec_add(&command) = start[i];
    for (size_t i = 0; more && i < COUNT_OF(probing); i++)
        *vec_add(&command) = probing[i];
    for (char **flag = sources->flags; *flag; flag++)
        *vec_add(&command) = *flag;
    vec_each (header, &sources->headers) {
        *vec_add(&command) = "-include";
        *vec_add(&command) = *header;
    }
    *vec_add(&command) = "-";
    *vec_add(&command) = NULL;

    FILE *input = temporary_file();
    FILE *output = temporary_file();
    fputs(more ? more : "", input);
    rewind(input);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(input), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
    if (more)
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t pid;
    int status = 0;
    int error = posix_spawnp(&pid, start[0], &actions, NULL, (char **)command.items, environ);
    if (error)
        fail("--draft and --header need clang in PATH: %s", strerror(error));
    waitpid(pid, &status, 0);
    if (status && !more)
        fail("clang could not parse %s; give it the flags that it needs after '--', such as -I or -D",
             sources->headers.items[sources->headers.count - 1]);
    posix_spawn_file_actions_destroy(&actions);
    fclose(input);
    free(command.items);
    rewind(output);
    return output;
}

json_t *clang_parse(const struct sources *sources)
{
    FILE *output = run(sources, NULL);
    json_error_t error;
    json_t *tree = json_loadf(output, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &error);
    if (!tree)
        fail("cannot read clang's syntax tree: %s", error.text);
    fclose(output);
    return tree;
}

/* Each value comes back as the length of an array, less one. */
long *clang_evaluate(const struct sources *sources, const text_list *expressions)
{
    long *values = allocate(expressions->count + 1, sizeof *values);
    char *probes = NULL;
    for (size_t i = 0; i < expressions->count; i++) {
        values[i] = -1;
        append(&probes, "extern char " PROBE "%zu[1 + %s];\n", i, expressions->items[i]);
    }
    if (!probes)
        return values;
    FILE *output = run(sources, probes);
    for (json_t *probe; (probe = json_loadf(output, JSON_DISABLE_EOF_CHECK, NULL)); json_decref(probe)) {
        const char *name = json_string_value(json_object_get(probe, "name"));
        const char *type = json_string_value(json_object_get(json_object_get(probe, "type"), "qualType"));
        size_t index = name ? strtoul(name + strlen(PROBE), NULL, 10) : SIZE_MAX;
        if (index < expressions->count && type && strchr(type, '['))
            values[index] = strtol(strchr(type, '[') + 1, NULL, 10) - 1;
    }
    fclose(output);
    free(probes);
    return values;
}
