/* What must pass through a hooked call unchanged. It prints the same with and without caulk. */
#include "scenario.h"
#include "widget.h"

#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>

static void arguments_and_results(void)
{
    struct widget_style style = {{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}};
    widget_t made;
    printf("%.2f\n",
           widget_mix(.5, 1, 2.5, 3, 4, 5, 6, 7, 8.5, 9.5, 10.5, 11.5, 12.5, 13.5, 14.5, &made, 777));
    printf("%ld\n", widget_styled(style, &made));
    printf("%ld\n", widget_styled_loosely(&made, style));
}

static void keeps_errno(void)
{
    errno = ERANGE;
    widget_draw(NULL, 1);
    printf("%d\n", errno);
    widget_t widget = widget_open("errno");
    printf("%d\n", errno);
    widget_destroy(widget);
    printf("%d\n", errno);
}

static jmp_buf way_out;

static void jump_out(void *unused)
{
    (void)unused;
    longjmp(way_out, 1);
}

static NOINLINE void leak_deeper(void)
{
    volatile char deeper[4096] = {1};
    CHECK(widget_open("after") && deeper[0]);
}

static void long_jump(void)
{
    for (volatile int i = 0; i < 100; i++)
        if (!setjmp(way_out))
            widget_notify(jump_out, NULL);
    leak_deeper();
}

static void on_coroutine(void)
{
    CHECK(widget_open("coroutine"));
}

/* The page above the stack cannot be read. */
static void coroutine(void)
{
    enum { SIZE = 65536 };
    static ucontext_t caller;
    static ucontext_t callee;
    char *stack = mmap(NULL, 2 * SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(stack + SIZE, SIZE, PROT_NONE) == 0 && getcontext(&callee) == 0);
    callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = SIZE};
    callee.uc_link = &caller;
    makecontext(&callee, on_coroutine, 0);
    CHECK(swapcontext(&caller, &callee) == 0);
}

static void run_generated(const void *code, size_t size)
{
    void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, size);
    __builtin___clear_cache(page, (char *)page + size);
    CHECK(mprotect(page, 4096, PROT_READ | PROT_EXEC) == 0);
    ((void (*)(void (*)(void)))page)(leak_deeper);
}

#ifdef __aarch64__
/* stp x29, x30, [sp, #-48]!; mov x29, sp; blr x0; ldp x29, x30, [sp], #48; ret */
static const unsigned with_frame_pointer[] = {0xa9bd7bfd, 0x910003fd, 0xd63f0000, 0xa8c37bfd, 0xd65f03c0};
/* The same, with add x29, sp, #0xf0000 */
static const unsigned with_junk[] = {0xa9bd7bfd, 0x9143c3fd, 0xd63f0000, 0xa8c37bfd, 0xd65f03c0};
#else
/* push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret */
static const unsigned char with_frame_pointer[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
/* The same, with lea 0xf0000(%rsp), %rbp */
static const unsigned char with_junk[] = {0x55, 0x48, 0x8d, 0xac, 0x24, 0,   0,
                                          0x0f, 0,    0xff, 0xd7, 0x5d, 0xc3};
#endif

static void jit_with_frame_pointer(void)
{
    run_generated(with_frame_pointer, sizeof with_frame_pointer);
}

static void jit_with_junk(void)
{
    run_generated(with_junk, sizeof with_junk);
}

static volatile sig_atomic_t ticks;

static void on_tick(int number)
{
    (void)number;
    ticket_return(ticket_take()); /* NOLINT(bugprone-signal-handler): neither takes a lock */
    ticks++;
}

static void signal_storm(void)
{
    signal(SIGALRM, on_tick);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    while (ticks < 2000)
        ticket_return(ticket_take());
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {{"arguments_and_results", arguments_and_results},
                                                {"keeps_errno", keeps_errno},
                                                {"long_jump", long_jump},
                                                {"coroutine", coroutine},
                                                {"jit_with_frame_pointer", jit_with_frame_pointer},
                                                {"jit_with_junk", jit_with_junk},
                                                {"signal_storm", signal_storm},
                                                {NULL, NULL}};
    choose_scenario(scenarios, count, arguments)->run();
    return 0;
}
