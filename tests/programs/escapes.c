/* Ways in which a process could get out of sight. Each leads to the same work, with or without a leak. */
#include "scenario.h"
#include "widget.h"

#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOBODY = 65534, MANY = 20000 };

static char *arguments[] = {NULL, "work", NULL, NULL};
static char *only_own[] = {"OWN=it's kept", NULL};

static void work(void)
{
    for (int i = 0; i < MANY; i++) {
        widget_t widget = widget_open("leak"); /* @work */
        if (fixed)
            widget_destroy(widget);
    }
}

static void begin(void)
{
    widget_destroy(widget_open("first"));
}

static void await_child(void)
{
    int status;
    CHECK(wait(&status) > 0 && status == 0);
}

static const char *command(void)
{
    static char line[PATH_MAX + 64];
    snprintf(line, sizeof line, "test \"$0\" = sh && '%s' work '%s'", arguments[0], arguments[2]);
    return line;
}

/* NOLINTBEGIN(cert-env33-c, clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork) */
static void by_system(void)
{
    CHECK(!clearenv() && system(command()) == 0 && WEXITSTATUS(system("exit 7")) == 7 && !environ);
}

static void by_popen(void)
{
    CHECK(!clearenv() && pclose(popen(command(), "r")) == 0);
}

#define BY_EXEC(name, call)                                                                                  \
    static void by_##name(void)                                                                              \
    {                                                                                                        \
        int file = open(arguments[0], O_RDONLY);                                                             \
        environ = only_own;                                                                                  \
        if (vfork() == 0)                                                                                    \
            _exit(call);                                                                                     \
        await_child();                                                                                       \
        CHECK(environ == only_own && !only_own[1] && !close(file));                                          \
    }

/* The spare arguments push the environment out of the registers. */
BY_EXEC(execl, execl(arguments[0], "x", "work", arguments[2], "", "", "", "", "", "", NULL))
BY_EXEC(execle, execle(arguments[0], "x", "work", arguments[2], "", "", "", "", "", NULL, only_own))
BY_EXEC(execlp, execlp("env", "env", arguments[0], "work", arguments[2], NULL))
BY_EXEC(execv, execv(arguments[0], arguments))
BY_EXEC(execve, execve(arguments[0], arguments, NULL))
BY_EXEC(execvp, execvp(arguments[0], arguments))
BY_EXEC(execvpe, execvpe(arguments[0], arguments, only_own))
BY_EXEC(fexecve, fexecve(file, arguments, only_own))
#if __GLIBC_PREREQ(2, 34)
BY_EXEC(execveat, execveat(file, "", arguments, only_own, AT_EMPTY_PATH))
#else
#define by_execveat by_fexecve
#endif
/* NOLINTEND(cert-env33-c, clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork) */

static void by_posix_spawn(void)
{
    CHECK(posix_spawn(NULL, arguments[0], NULL, NULL, arguments, only_own) == 0);
    await_child();
}

static void by_posix_spawnp(void)
{
    CHECK(posix_spawnp(NULL, "no-such-program", NULL, NULL, arguments, only_own) != 0);
    CHECK(posix_spawnp(NULL, arguments[0], NULL, NULL, arguments, only_own) == 0);
    await_child();
}

static void drop_rights(void)
{
    CHECK(syscall(SYS_setresuid, NOBODY, NOBODY, NOBODY) == 0);
}

static void drops_rights(void)
{
    begin();
    drop_rights();
    work();
}

static void forks_without_rights(void)
{
    drop_rights();
    if (fork() == 0) {
        work();
        exit(0);
    }
    await_child();
}

static void changes_root(void)
{
    CHECK(chroot(".") == 0);
    work();
}

static void runs_out_of_descriptors(void)
{
    begin();
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){16, 16}) == 0);
    while (open("/dev/null", O_RDONLY) >= 0)
        continue;
    work();
}

/* It works once its input has ended. */
static void becomes_a_daemon(void)
{
    begin();
    CHECK(daemon(1, 1) == 0);
    getchar();
    work();
}

int main(int count, char **given)
{
    static const struct scenario scenarios[] = {{"work", work},
                                                {"system", by_system},
                                                {"popen", by_popen},
                                                {"execl", by_execl},
                                                {"execle", by_execle},
                                                {"execlp", by_execlp},
                                                {"execv", by_execv},
                                                {"execve", by_execve},
                                                {"execvp", by_execvp},
                                                {"execvpe", by_execvpe},
                                                {"fexecve", by_fexecve},
                                                {"execveat", by_execveat},
                                                {"posix_spawn", by_posix_spawn},
                                                {"posix_spawnp", by_posix_spawnp},
                                                {"drops_rights", drops_rights},
                                                {"forks_without_rights", forks_without_rights},
                                                {"changes_root", changes_root},
                                                {"runs_out_of_descriptors", runs_out_of_descriptors},
                                                {"becomes_a_daemon", becomes_a_daemon},
                                                {NULL, NULL}};
    const struct scenario *scenario = choose_scenario(scenarios, count, given);
    arguments[0] = given[0];
    arguments[2] = fixed ? "fixed" : "faulty";
    scenario->run();
    return 0;
}
