#include "launch/watcher.h"

#include "bare/sys.h"
#include "base/fail.h"
#include "launch/systemd.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Pauses are in milliseconds. They grow with the work, which is to take a twentieth of one core at most. */
enum { FIRST_PAUSE = 500, LEAST_PAUSE = 3000, LONGEST_PAUSE = 60000, PAUSE_PER_WORK = 20 };
enum { WAKE = 'w', STOP = 's' };

static _Noreturn void watch(int channel, void (*work)(void *), void *data)
{
    for (uint64_t pause = FIRST_PAUSE;;) {
        char order = WAKE;
        bool orphaned =
            poll(&(struct pollfd){channel, POLLIN, 0}, 1, (int)pause) > 0 && read(channel, &order, 1) <= 0;
        uint64_t start = sys_uptime();
        if (order != STOP)
            work(data);
        if (order == STOP || orphaned)
            _exit(0);
        pause = MIN(MAX((sys_uptime() - start) / 1000000 * PAUSE_PER_WORK, LEAST_PAUSE), LONGEST_PAUSE);
    }
}

static int out_of_the_way(int fd)
{
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return moved;
}

struct watcher watcher_start(struct workspace *workspace, void (*work)(void *), void *data)
{
    int ends[2];
    sigset_t all;
    sigset_t mask;
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        fail("cannot start a second process: %s", strerror(errno));
    ends[0] = out_of_the_way(ends[0]);
    ends[1] = out_of_the_way(ends[1]);
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &mask);
    pid_t pid = fork();
    if (pid == 0) {
        /* It must keep neither a pipe of the program's open, nor the launcher's lock. */
        int null = open("/dev/null", O_RDWR);
        dup2(null, STDIN_FILENO);
        dup2(null, STDOUT_FILENO);
        systemd_let_go_of_sockets(getppid());
        close(ends[0]);
        close(workspace->lock);
        munmap(workspace->run, sizeof *workspace->run);
        watch(ends[1], work, data);
    }
    if (pid < 0)
        fail("cannot start a second process: %s", strerror(errno));
    sigprocmask(SIG_SETMASK, &mask, NULL);
    close(ends[1]);
    return (struct watcher){pid, ends[0]};
}

static void order(const struct watcher *watcher, char what)
{
    if (watcher->pid)
        send(watcher->channel, &what, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void watcher_wake(const struct watcher *watcher)
{
    order(watcher, WAKE);
}

void watcher_stop(struct watcher *watcher)
{
    if (!watcher->pid)
        return;
    order(watcher, STOP);
    waitpid(watcher->pid, NULL, 0);
    close(watcher->channel);
    watcher->pid = 0;
}
