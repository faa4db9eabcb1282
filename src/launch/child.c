#include "launch/child.h"

#include "bare/program.h"
#include "base/fail.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The file that execvp would run, or NULL. */
static char *find_in_path(const char *name)
{
    if (strchr(name, '/'))
        return copy_text(name);
    const char *path = getenv("PATH");
    for (const char *folder = path ? path : "/bin:/usr/bin";; folder++) {
        int length = (int)strcspn(folder, ":");
        char *file = format("%.*s%s%s", length, folder, length ? "/" : "", name);
        if (access(file, X_OK) == 0)
            return file;
        free(file);
        folder += length;
        if (!*folder)
            return NULL;
    }
}

static void note_obstacle(struct run_header *run, const char *name)
{
    char *file = find_in_path(name);
    enum program_kind kind = file ? program_examine(file) : PROGRAM_ORDINARY;
    if (kind != PROGRAM_ORDINARY)
        run_note(run, kind == PROGRAM_STATIC ? NOTE_STATIC_PROGRAM : NOTE_PRIVILEGED_PROGRAM, name, 0);
    free(file);
}

static int explain_failure(const char *name, int error)
{
    bool is_here = error == ENOENT && access(name, F_OK) == 0;
    if (is_here && strchr(name, '/'))
        complain("cannot run %s: its interpreter or dynamic linker is missing", name);
    else if (is_here)
        complain("cannot run %s: not found in PATH; did you mean ./%s?", name, name);
    else
        complain("cannot run %s: %s", name, strerror(error));
    return error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
}

/* So that the other end of a pipe notices when the program closes its own. */
static void let_go_of(int fd)
{
    int null = open("/dev/null", O_RDWR);
    if (null >= 0 && null != fd) {
        dup2(null, fd);
        close(null);
    }
}

/* The terminal signals the whole process group, so the program has those already. */
static bool is_for_program(const siginfo_t *signal, pid_t pid)
{
    if (signal->si_code <= 0)
        return signal->si_pid != pid;
    int number = signal->si_signo;
    if (number == SIGHUP || number == SIGCONT)
        return getsid(0) == getpid(); /* A hang-up goes to the session's leader alone. */
    if (number == SIGINT || number == SIGQUIT || number == SIGTSTP || number == SIGWINCH)
        return getpgid(pid) != getpgrp();
    return number != SIGCHLD && number != SIGTTIN && number != SIGTTOU;
}

/* A shell learns that its job has stopped from the process that it started. */
static void stop_like(int number)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    sigprocmask(SIG_BLOCK, &one, NULL);
}

static int relay_signals_until_end(pid_t pid, const sigset_t *all)
{
    for (;;) {
        int status;
        /* Any child: as a container's first process, the launcher inherits the orphans. */
        pid_t changed = waitpid(-1, &status, WNOHANG | WUNTRACED);
        siginfo_t signal;
        if (changed == pid && !WIFSTOPPED(status))
            return status;
        /* Whoever sends the program SIGSTOP will continue the program, not the launcher. */
        if (changed == pid && WSTOPSIG(status) != SIGSTOP)
            stop_like(WSTOPSIG(status));
        else if (changed <= 0 && sigwaitinfo(all, &signal) > 0 && is_for_program(&signal, pid))
            kill(pid, signal.si_signo);
    }
}

/* Returns the child's pid, or -1 with errno set. */
static pid_t start(char **command, char **environment, const sigset_t *mask, struct run_header *run)
{
    int failure[2];
    struct sigaction inherited;
    if (pipe2(failure, O_CLOEXEC) != 0)
        return -1;
    /* With SIGCHLD ignored there would be no status to collect. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited);
    pid_t pid = fork();
    if (pid == 0) {
        run->pid = getpid();
        sigaction(SIGCHLD, &inherited, NULL);
        sigprocmask(SIG_SETMASK, mask, NULL);
        execvpe(command[0], command, environment);
        int error = errno;
        _exit(write(failure[1], &error, sizeof error) < 0 ? STATUS_CANNOT_EXECUTE : 0);
    }
    int error = errno;
    close(failure[1]);
    if (pid > 0 && read(failure[0], &error, sizeof error) == sizeof error) {
        waitpid(pid, NULL, 0);
        pid = -1;
    }
    close(failure[0]);
    errno = error;
    return pid;
}

/* What was meant for the program must not end the launcher before its report. */
static void restore_signals(const sigset_t *all, const sigset_t *mask)
{
    while (sigtimedwait(all, NULL, &(struct timespec){0}) > 0)
        continue;
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGTTOU, SIG_IGN);
    sigset_t quiet = *all;
    if (!sigismember(mask, SIGINT))
        sigdelset(&quiet, SIGINT);
    if (!sigismember(mask, SIGTERM))
        sigdelset(&quiet, SIGTERM);
    sigprocmask(SIG_SETMASK, &quiet, NULL);
}

void child_run(struct child *child, char **command, char **environment, struct run_header *run,
               bool keep_output)
{
    sigset_t all;
    sigset_t mask;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &mask);
    note_obstacle(run, command[0]);
    pid_t pid = start(command, environment, &mask, run);
    if (pid < 0) {
        *child = (struct child){.status = explain_failure(command[0], errno)};
        return;
    }
    let_go_of(STDIN_FILENO);
    if (!keep_output)
        let_go_of(STDOUT_FILENO);

    int status = relay_signals_until_end(pid, &all);
    bool killed = WIFSIGNALED(status);
    run->status = killed ? WTERMSIG(status) : WEXITSTATUS(status);
    store_release(&run->ending, killed ? RUN_KILLED : RUN_EXITED);
    *child = (struct child){true, killed, run->status + (killed ? 128 : 0)};
    restore_signals(&all, &mask);
}
