/*
 * A signal's handler interrupts a thread that is making calls, and never returns to it. Another thread makes
 * calls too, and has to finish. The API's own functions take no lock here.
 */
#include "scenario.h"
#include "widget.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <unistd.h>

static pthread_t helper;
static _Atomic bool stop;
static sigjmp_buf way_back;

static void work(void)
{
    ticket_return(ticket_take());
}

static void *help(void *unused)
{
    while (!stop)
        work();
    return unused;
}

static void shut_down(void)
{
    stop = true;
    CHECK(pthread_join(helper, NULL) == 0);
    CHECK(write(STDOUT_FILENO, "done\n", 5) == 5);
}

static void exit_at_once(void)
{
    atexit(shut_down);
    exit(0);
}

static void exit_quickly(void)
{
    at_quick_exit(shut_down);
    quick_exit(0);
}

static void join(void)
{
    shut_down();
    _exit(0);
}

static void jump(void)
{
    siglongjmp(way_back, 1);
}

static void end_thread(void)
{
    CHECK(write(STDOUT_FILENO, "done\n", 5) == 5);
    stop = true;
    pthread_exit(NULL);
}

static const struct scenario *chosen;

static void on_alarm(int number)
{
    (void)number;
    chosen->run(); /* NOLINT(bugprone-signal-handler): that is the point */
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        {"exit", exit_at_once}, {"quick_exit", exit_quickly}, {"join", join},
        {"jump", jump},         {"end_thread", end_thread},   {NULL, NULL}};
    chosen = choose_scenario(scenarios, count, arguments);
    sigset_t alarm_only;
    sigemptyset(&alarm_only);
    sigaddset(&alarm_only, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarm_only, NULL);
    CHECK(pthread_create(&helper, NULL, help, NULL) == 0);
    pthread_sigmask(SIG_UNBLOCK, &alarm_only, NULL);
    signal(SIGALRM, on_alarm);
    work();
    if (sigsetjmp(way_back, 1)) {
        work();
        shut_down();
        return 0;
    }
    ualarm(5000, 0);
    for (;;)
        work();
}
