#include "symbols/atos.h"

#include "symbols/demangle.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

/* An answer has any number of lines. atos repeats an address that it does not know, so this one ends it. */
#define END_MARK "0x7ffffffffffffff0"

enum { PATIENCE_SECONDS = 60 };

struct atos {
    pid_t pid;
    int terminal; /* into a pipe, atos would hold its answers back */
    bool failed;
    size_t start, end;
    char unread[1024];
};

static pid_t spawn_on(const char *terminal_name, const char *path)
{
    int terminal = open(terminal_name, O_RDWR | O_NOCTTY | O_CLOEXEC);
    struct termios modes;
    if (terminal < 0)
        return -1;
    if (tcgetattr(terminal, &modes) == 0) {
        cfmakeraw(&modes);
        tcsetattr(terminal, TCSANOW, &modes);
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, terminal, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, terminal, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    char *command[] = {"atos", "-arch", "arm64", "-fullPath", "-i", "-o", (char *)path, NULL};
    pid_t pid;
    int error = posix_spawnp(&pid, command[0], &actions, NULL, command, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(terminal);
    return error ? -1 : pid;
}

struct atos *atos_start(const char *path)
{
    int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    if (terminal < 0)
        return NULL;
    bool ready = terminal < FD_SETSIZE && fcntl(terminal, F_SETFD, FD_CLOEXEC) == 0 &&
                 grantpt(terminal) == 0 && unlockpt(terminal) == 0;
    const char *name = ready ? ptsname(terminal) : NULL;
    pid_t pid = name ? spawn_on(name, path) : -1;
    if (pid < 0) {
        close(terminal);
        return NULL;
    }
    struct atos *atos = allocate(1, sizeof *atos);
    atos->pid = pid;
    atos->terminal = terminal;
    return atos;
}

void atos_stop(struct atos *atos)
{
    if (!atos)
        return;
    kill(atos->pid, SIGKILL);
    close(atos->terminal);
    waitpid(atos->pid, NULL, 0);
    free(atos);
}

/* On macOS, poll does not work with terminals. */
static bool has_more(const struct atos *atos)
{
    fd_set set;
    FD_ZERO(&set);
    FD_SET(atos->terminal, &set);
    return select(atos->terminal + 1, &set, NULL, NULL, &(struct timeval){.tv_sec = PATIENCE_SECONDS}) > 0;
}

static char next_character(struct atos *atos)
{
    if (atos->start == atos->end && !atos->failed) {
        ssize_t got = has_more(atos) ? read(atos->terminal, atos->unread, sizeof atos->unread) : 0;
        atos->failed = got <= 0;
        atos->start = 0;
        atos->end = (size_t)MAX(got, 0);
    }
    return (char)(atos->failed ? '\n' : atos->unread[atos->start++]);
}

static char *read_line(struct atos *atos)
{
    VEC(char) line = {0};
    for (char c; (c = next_character(atos)) != '\n';)
        *vec_add(&line) = c;
    *vec_add(&line) = '\0';
    return line.items;
}

/* "FUNCTION (in BINARY) (FILE:LINE)" or "FUNCTION (in BINARY) + OFFSET". Returns false for anything else. */
static bool parse_place(char *line, struct place *place)
{
    char *binary = strstr(line, " (in ");
    if (!binary)
        return false;
    *binary = '\0';
    /* Without a symbol, atos gives the address. */
    bool is_method = (*line == '-' || *line == '+') && line[1] == '[';
    if (strncmp(line, "0x", 2) != 0)
        place->function = is_method ? copy_text(line) : demangle_shorten(copy_text(line));
    char *file = strstr(binary + 1, ") (");
    char *colon = file ? strrchr(file, ':') : NULL;
    place->line = colon ? (int)strtol(colon + 1, NULL, 10) : 0;
    if (place->line)
        place->file = format("%.*s", (int)(colon - file - 3), file + 3);
    return true;
}

void atos_ask(struct atos *atos, uint64_t address, place_list *places)
{
    if (!atos || atos->failed)
        return;
    atos->failed = dprintf(atos->terminal, "0x%" PRIx64 "\n" END_MARK "\n", address) < 0;
    size_t first = places->count;
    for (bool ended = false; !ended && !atos->failed;) {
        char *line = read_line(atos);
        struct place place = {.address = address, .inlined = true};
        ended = strncmp(line, END_MARK, strlen(END_MARK)) == 0;
        if (!ended && parse_place(line, &place))
            *vec_add(places) = place;
        free(line);
    }
    if (places->count > first)
        places->items[places->count - 1].inlined = false;
}
