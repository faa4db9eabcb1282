#include "bare/program.h"

#include "bare/compiler.h"
#include "bare/restrictions.h"
#include "bare/sys.h"
#include "bare/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_LINE_MAX = 512 };

/* If the file is a script, `line` is left with the path of its interpreter, and otherwise empty. */
static enum program_kind examine(const char *path, char line[FIRST_LINE_MAX])
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return PROGRAM_ORDINARY;
    if ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
        (status.st_mode & S_ISGID && status.st_gid != getgid()))
        return PROGRAM_PRIVILEGED;
    if (status.st_flags & SF_RESTRICTED)
        return PROGRAM_PROTECTED;
    int fd = sys_open(path, O_RDONLY);
    if (fd < 0)
        return PROGRAM_ORDINARY;
    char start[FIRST_LINE_MAX] = {0};
    sys_read_at(fd, start, sizeof start - 1, 0);
    const char *interpreter = text_after(start, "#!");
    if (interpreter) {
        interpreter += strspn(interpreter, " \t");
        text_append(line, strcspn(interpreter, " \t\n") + 1, interpreter);
    }
    enum program_kind kind = restrictions_read(fd);
    sys_close(fd);
    return kind;
}

static const char *search_path(const char *name, char found[PATH_MAX])
{
    for (const char *folder = strchr(name, '/') ? NULL : getenv("PATH"); folder && *folder;
         folder += *folder == ':') {
        size_t length = strcspn(folder, ":");
        *found = '\0';
        text_append(found, MIN(length + 1, PATH_MAX), folder);
        if (text_append(found, PATH_MAX, length ? "/" : "") && text_append(found, PATH_MAX, name) &&
            access(found, X_OK) == 0)
            return found;
        folder += length;
    }
    return name;
}

enum program_kind program_examine(const char *path)
{
    int saved = errno;
    char found[PATH_MAX];
    path = search_path(path, found);
    char interpreters[2][FIRST_LINE_MAX] = {0};
    enum program_kind kind = examine(path, interpreters[0]);
    if (*interpreters[0])
        kind = examine(interpreters[0], interpreters[1]);
    errno = saved;
    return kind;
}

bool program_is_given_agent(char *const *environment)
{
    const char *libraries = text_variable(environment, "DYLD_INSERT_LIBRARIES=");
    return libraries && text_after_last(libraries, AGENT_FILE);
}

char **program_withhold_agent(char *const *environment)
{
    const char *libraries = text_variable(environment, AGENT_VARIABLES "=");
    size_t count = 0;
    while (libraries && environment[count])
        count++;
    size_t size = libraries ? sizeof AGENT_VARIABLES + strlen(libraries) + 1 : 0;
    char **copy = libraries ? sys_allocate((count + 1) * sizeof *copy + size) : NULL;
    if (!copy)
        return (char **)environment;
    char *others = (char *)&copy[count + 1];
    for (const char *item = libraries; *item; item += *item == ':') {
        size_t length = strcspn(item, ":");
        const char *agent = strstr(item, AGENT_FILE);
        if (!agent || agent >= item + length) {
            text_append(others, size, *others ? ":" : AGENT_VARIABLES "=");
            text_append(others, strlen(others) + length + 1, item);
        }
        item += length;
    }
    for (size_t i = 0, kept = 0; i < count; i++) {
        bool is_list = text_after(environment[i], AGENT_VARIABLES "=");
        if (!is_list || *others)
            copy[kept++] = is_list ? others : environment[i];
    }
    return copy;
}
