#include "base/signal_wait.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <sys/select.h>
#include <unistd.h>

enum { SIGNALS = 32 };

static volatile sig_atomic_t waiting;
static volatile sig_atomic_t arrived[SIGNALS];
static volatile pid_t senders[SIGNALS];
static struct sigaction displaced[SIGNALS];

/* The handler stays between waits, since macOS drops even a blocked signal whose action is to ignore it. */
static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (waiting) {
        senders[number] = info->si_pid;
        arrived[number] = true;
    } else {
        sigaction(number, &displaced[number], NULL);
        raise(number);
    }
}

static void install_handler(int number)
{
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
    struct sigaction previous;
    sigfillset(&action.sa_mask);
    if (sigaction(number, &action, &previous) == 0 && previous.sa_sigaction != on_signal)
        displaced[number] = previous;
}

/* macOS does not say, so a signal that a terminal could have sent is taken to be its. */
static bool is_from_kernel(int number)
{
    if (number != SIGINT && number != SIGQUIT && number != SIGTSTP && number != SIGWINCH)
        return number == SIGCHLD || number == SIGTTIN || number == SIGTTOU;
    int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (terminal < 0)
        return false;
    bool in_foreground = tcgetpgrp(terminal) == getpgrp();
    close(terminal);
    return in_foreground;
}

static int first_arrived(const sigset_t *set)
{
    for (int number = 1; number < SIGNALS; number++)
        if (arrived[number] && sigismember(set, number))
            return number;
    return 0;
}

static void let_in(const sigset_t *set, const struct timespec *timeout)
{
    sigset_t mask;
    sigset_t pending;
    bool is_pending = false;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    sigpending(&pending);
    for (int number = 1; number < SIGNALS; number++) {
        if (sigismember(set, number)) {
            install_handler(number);
            sigdelset(&mask, number);
            is_pending |= sigismember(&pending, number);
        }
    }
    waiting = true;
    /* With no time to wait, pselect need not deliver anything. */
    if (is_pending)
        sigsuspend(&mask);
    else
        pselect(0, NULL, NULL, NULL, timeout, &mask);
    waiting = false;
}

int signal_wait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout)
{
    if (!first_arrived(set))
        let_in(set, timeout);
    int number = first_arrived(set);
    if (!number) {
        errno = EAGAIN;
        return -1;
    }
    arrived[number] = false;
    if (info) {
        *info = (siginfo_t){.si_signo = number, .si_code = is_from_kernel(number)};
        info->si_pid = senders[number];
    }
    return number;
}
