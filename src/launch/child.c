#include "launch/child.h"

#include "bare/sys.h"
#include "launch/survivors.h"
#include "launch/systemd.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#define SECOND 1000000000ULL

enum { STATUS_TIMED_OUT = 124 }; /* as of timeout(1) */

/* So that the other end of a pipe notices when the program closes its own. */
static void let_go_of(int fd)
{
    int null = open("/dev/null", O_RDWR);
    if (null >= 0 && null != fd) {
        dup2(null, fd);
        close(null);
    }
}

static bool was_interrupted;

static bool await_signal(const sigset_t *all, siginfo_t *signal, uint64_t nanoseconds)
{
    bool has_come = sigtimedwait(all, signal, &(struct timespec){.tv_nsec = (long)nanoseconds}) > 0;
    was_interrupted |= has_come && spawn_is_interruption(signal);
    return has_come;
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
    return number != SIGCHLD && number != SIGIO && number != SIGTTIN && number != SIGTTOU;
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

static int relay_signals_until_end(pid_t pid, struct run_header *run, const sigset_t *all,
                                   const struct child_duties *duties)
{
    uint64_t deadline =
        duties->time_limit > 0 ? sys_uptime() + (uint64_t)(duties->time_limit * SECOND) : UINT64_MAX;
    for (uint64_t due = 0;;) {
        spawn_note_alive(run);
        duties->on_input(duties->data);
        if (sys_uptime() >= due) {
            duties->each_second(duties->data);
            due = sys_uptime() + SECOND;
        }
        int status;
        /* Any child, since the launcher inherits the orphans. */
        pid_t changed = waitpid(-1, &status, WNOHANG | WUNTRACED);
        siginfo_t signal;
        if (changed == pid && !WIFSTOPPED(status))
            return status;
        if (sys_uptime() >= deadline) {
            char *limit = format("%g", duties->time_limit);
            run_note(run, NOTE_TIMED_OUT, limit, 0);
            free(limit);
            kill(pid, SIGKILL);
            deadline = UINT64_MAX;
        }
        /* Whoever sends the program SIGSTOP will continue the program, not the launcher. */
        if (changed == pid && WSTOPSIG(status) != SIGSTOP)
            stop_like(WSTOPSIG(status));
        if (changed > 0 || !await_signal(all, &signal, SECOND / 4) || !is_for_program(&signal, pid))
            continue;
        kill(pid, signal.si_signo);
        if (signal.si_signo == SIGTERM)
            duties->on_termination(duties->data);
    }
}

/* Helpers that end once the program has, such as a worker pool's, are no survivors. */
static void give_grace(const struct survivors *survivors, uint64_t grace, const sigset_t *all,
                       const struct child_duties *duties)
{
    for (uint64_t deadline = sys_uptime() + grace;;) {
        while (waitpid(-1, NULL, WNOHANG) > 0)
            continue;
        if (!survivors_remain(survivors) || sys_uptime() >= deadline)
            return;
        duties->on_input(duties->data);
        await_signal(all, &(siginfo_t){0}, SECOND / 10);
    }
}

/* What was meant for the program must not end the launcher before its report. */
static void restore_signals(const sigset_t *all, const sigset_t *mask)
{
    while (await_signal(all, &(siginfo_t){0}, 0))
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

struct child child_run(char **command, char **environment, struct run_header *run,
                       const struct child_duties *duties)
{
    sigset_t all;
    sigset_t mask;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &mask);
    struct survivors survivors = survivors_watch();
    struct child child = spawn_program(&(struct spawn){command, environment, &mask, NULL, NULL}, run);
    if (!child.started) {
        survivors_name(&survivors, run);
        return child;
    }
    systemd_let_go_of_sockets(getpid());
    let_go_of(STDIN_FILENO);
    if (!duties->keeps_output)
        let_go_of(STDOUT_FILENO);
    spawn_note_end(&child, run, relay_signals_until_end(child.pid, run, &all, duties));
    if (child.killed && run_find_note(run, NOTE_TIMED_OUT)) {
        child.status = STATUS_TIMED_OUT;
        survivors_kill(&survivors);
    }
    /* A killed program's container or job may be about to follow it. */
    give_grace(&survivors, child.killed ? SECOND / 5 : SECOND, &all, duties);
    survivors_name(&survivors, run);
    duties->at_end(duties->data);
    restore_signals(&all, &mask);
    child.interrupted = was_interrupted && child.killed && child.status == 128 + SIGINT;
    return child;
}
