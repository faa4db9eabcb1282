#include "bare/program.h"

#include "bare/syscall_linux.h"
#include "bare/text.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

static bool gains_privileges(const char *path, const struct stat *status)
{
    long user = sys(getuid, 0);
    return (status->st_mode & S_ISUID && status->st_uid != user) ||
           (status->st_mode & S_ISGID && status->st_gid != sys(getgid, 0)) ||
           (user != 0 && sys(getxattr, path, "security.capability", NULL, 0) > 0);
}

static enum program_kind examine_contents(int fd)
{
    Elf64_Ehdr header = {0};
    if (sys_read_at(fd, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return PROGRAM_ORDINARY;
    if (header.e_ident[EI_CLASS] != ELFCLASS64)
        return PROGRAM_FOREIGN;
    for (size_t i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment = {0};
        long got = sys_read_at(fd, &segment, sizeof segment, header.e_phoff + i * sizeof segment);
        if (got != sizeof segment)
            return PROGRAM_ORDINARY;
        if (segment.p_type == PT_INTERP) {
            char interpreter[256] = {0};
            sys_read_at(fd, interpreter, sizeof interpreter - 1, segment.p_offset);
            return text_after_last(interpreter, "ld-musl") ? PROGRAM_FOREIGN : PROGRAM_ORDINARY;
        }
    }
    return PROGRAM_STATIC;
}

char **program_withhold_agent(char *const *environment)
{
    return (char **)environment;
}

enum program_kind program_examine(const char *path)
{
    if (!text_after_last(path, "/"))
        return PROGRAM_ORDINARY;
    struct stat status = {0};
    if (sys(newfstatat, AT_FDCWD, path, &status, 0) != 0 || !S_ISREG(status.st_mode))
        return PROGRAM_ORDINARY;
    if (gains_privileges(path, &status))
        return PROGRAM_PRIVILEGED;
    /* The dynamic linker has no interpreter either, and can be run as a command. */
    int fd = text_after_last(path, "ld-linux") ? -1 : sys_open(path, O_RDONLY);
    if (fd < 0)
        return PROGRAM_ORDINARY;
    enum program_kind kind = examine_contents(fd);
    sys(close, fd);
    return kind;
}

static bool mentions(char *const *environment, const char *variable, const char *library)
{
    const char *value = text_variable(environment, variable);
    return value && text_after_last(value, library);
}

bool program_is_given_agent(char *const *environment)
{
    return mentions(environment, "LD_AUDIT=", AUDITOR_FILE) &&
           mentions(environment, "LD_PRELOAD=", AGENT_FILE);
}
