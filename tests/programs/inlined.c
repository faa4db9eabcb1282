/* A leak behind an inlined function and a tail call. */
#include "check.h"
#include "widget.h"

const char *name = "leaked";

NOINLINE widget_t open_by_tail_call(void)
{
    return widget_open(name); /* @tail_call */
}

static inline __attribute__((always_inline)) void inner(void)
{
    CHECK(open_by_tail_call()); /* @inner */
}

NOINLINE void outer(void)
{
    inner(); /* @outer */
}

int main(void)
{
    outer(); /* @main */
    return 0;
}
