/* Programs that confine themselves with seccomp, and then leak. Usage: confined SCENARIO [fixed] */
#include "scenario.h"
#include "widget.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static char **arguments;
static int rounds = 20000;

static NOINLINE void *leak(void *unused)
{
    for (int i = 0; i < rounds; i++) {
        widget_t widget = widget_open("leak"); /* @leak */
        if (fixed)
            widget_destroy(widget);
    }
    return unused;
}

static void warm_up(void)
{
    widget_destroy(widget_open("first"));
}

static void add_rules(scmp_filter_ctx filter, uint32_t action, const int *calls, size_t count)
{
    for (size_t i = 0; i < count; i++)
        CHECK(seccomp_rule_add(filter, action, calls[i], 0) == 0);
}

static void load(scmp_filter_ctx filter)
{
    CHECK(seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, 1) == 0 && seccomp_load(filter) == 0);
    seccomp_release(filter);
}

static void allow_few(uint32_t otherwise)
{
    static const int calls[] = {SYS_write, SYS_mmap,  SYS_munmap,    SYS_mprotect,
                                SYS_brk,   SYS_futex, SYS_exit_group};
    scmp_filter_ctx filter = seccomp_init(otherwise);
    add_rules(filter, SCMP_ACT_ALLOW, calls, sizeof calls / sizeof *calls);
    load(filter);
}

static void killing(void)
{
    warm_up();
    allow_few(SCMP_ACT_KILL_PROCESS);
    leak(NULL);
}

static void trapping(void)
{
    warm_up();
    allow_few(SCMP_ACT_TRAP);
    leak(NULL);
}

static void refusing(void)
{
    warm_up();
    allow_few(SCMP_ACT_ERRNO(ENOSYS));
    leak(NULL);
}

static void too_many(void)
{
    rounds = 300000;
    killing();
}

static void before_any_call(void)
{
    allow_few(SCMP_ACT_KILL_PROCESS);
    leak(NULL);
}

static pthread_barrier_t barrier;

static void *leak_later(void *unused)
{
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    leak(NULL);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return unused;
}

static void other_thread(void)
{
    pthread_t thread;
    warm_up();
    pthread_barrier_init(&barrier, NULL, 2);
    CHECK(pthread_create(&thread, NULL, leak_later, NULL) == 0);
    pthread_barrier_wait(&barrier);
    allow_few(SCMP_ACT_KILL_PROCESS);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
}

static void strict(void)
{
    warm_up();
    rounds = 300;
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
    leak(NULL);
    syscall(SYS_exit, write(STDOUT_FILENO, "done\n", 5) != 5);
}

/* It forbids only what the agent never does, and that by an argument. */
static void harmless(void)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    CHECK(seccomp_rule_add(filter, SCMP_ACT_KILL_PROCESS, SYS_mmap, 1,
                           SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, PROT_EXEC)) == 0);
    load(filter);
    rounds = 300000;
    leak(NULL);
}

/* The kernel rejects a filter that does not end. */
static void rejected(void)
{
    static const uint64_t endless[] = {0};
    const struct {
        unsigned short length;
        const void *steps;
    } filter = {1, endless};
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0);
    rounds = 300000;
    leak(NULL);
}

static void unconfined(void)
{
    leak(NULL);
}

static void across_exec(void)
{
    static const int calls[] = {SYS_fallocate, SYS_flock, SYS_getppid, SYS_madvise, SYS_gettid};
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    add_rules(filter, SCMP_ACT_KILL_PROCESS, calls, sizeof calls / sizeof *calls);
    load(filter);
    arguments[1] = "unconfined";
    execv(arguments[0], arguments);
}

int main(int count, char **given)
{
    static const struct scenario scenarios[] = {{"killing", killing},
                                                {"trapping", trapping},
                                                {"refusing", refusing},
                                                {"too_many", too_many},
                                                {"before_any_call", before_any_call},
                                                {"other_thread", other_thread},
                                                {"strict", strict},
                                                {"harmless", harmless},
                                                {"rejected", rejected},
                                                {"unconfined", unconfined},
                                                {"across_exec", across_exec},
                                                {NULL, NULL}};
    arguments = given;
    choose_scenario(scenarios, count, arguments)->run();
    return write(STDOUT_FILENO, "done\n", 5) != 5;
}
