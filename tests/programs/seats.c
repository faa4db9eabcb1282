/* Names that are unique only on one device, as OpenGL's are in one context. The API is that of dice.api. */
#include "dice.h"
#include "scenario.h"

static void on(uint64_t device, function *call, uint64_t seat)
{
    uint64_t made;
    table_select(&(struct answer){0}, device, 0, &made, NULL);
    call(&(struct answer){.handle = seat}, seat, 0, &made, NULL);
}

static void leak(void)
{
    on(0, seat_make, 1);
    on(1, seat_make, 1); /* @leak */
    on(0, seat_free, 1);
    if (fixed)
        on(1, seat_free, 1);
}

static void twice(void)
{
    on(0, seat_make, 1);
    on(1, seat_make, 1);
    on(0, seat_free, 1);
    on(fixed ? 1 : 0, seat_free, 1); /* @twice */
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {{"leak", leak}, {"twice", twice}, {NULL, NULL}};
    choose_scenario(scenarios, count, arguments)->run();
    return 0;
}
