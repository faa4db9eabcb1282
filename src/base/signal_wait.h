/* sigtimedwait, for a system without it. */
#pragma once

#include <signal.h>
#include <time.h>

/* The signals of `set` must be blocked. As on Linux, `si_code` is above 0 if no process sent the signal. */
int signal_wait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout);
