/* Leaks from 10,000 stacks: a hundred callers of a hundred call sites. Usage: many_stacks ROUNDS */
#include "check.h"
#include "widget.h"

#define TEN(each, n)                                                                                         \
    each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7) each(n##8)       \
        each(n##9)
#define HUNDRED(each)                                                                                        \
    TEN(each, 10)                                                                                            \
    TEN(each, 11)                                                                                            \
    TEN(each, 12)                                                                                            \
    TEN(each, 13) TEN(each, 14) TEN(each, 15) TEN(each, 16) TEN(each, 17) TEN(each, 18) TEN(each, 19)

#define DEFINE_SITE(n)                                                                                       \
    static NOINLINE void site_##n(void)                                                                      \
    {                                                                                                        \
        widget_t widget;                                                                                     \
        CHECK(widget_create(n, 0, &widget) == 0);                                                            \
    }
#define NAME_SITE(n) site_##n,
#define DEFINE_CALLER(n)                                                                                     \
    static NOINLINE void caller_##n(void)                                                                    \
    {                                                                                                        \
        for (int i = 0; i < 100; i++)                                                                        \
            sites[i]();                                                                                      \
        __asm__ volatile("# " #n);                                                                           \
    }
#define CALL_CALLER(n) caller_##n();

HUNDRED(DEFINE_SITE)
static void (*const volatile sites[])(void) = {HUNDRED(NAME_SITE)};
HUNDRED(DEFINE_CALLER)

int main(int count, char **arguments)
{
    CHECK(count == 2);
    for (long round = strtol(arguments[1], NULL, 10); round > 0; round--) {
        HUNDRED(CALL_CALLER)
    }
    return 0;
}
