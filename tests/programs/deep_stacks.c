/* Leaks one handle from each of COUNT stacks of some 40 frames, at one call site. Usage: deep_stacks COUNT */
#include "check.h"
#include "widget.h"

enum { FIRST_UNIT = 129140163 }; /* of a route's 18 digits in base 3 */

static void fork_in_road(long unit, long route);

#define ROAD(name)                                                                                           \
    static NOINLINE void name(long unit, long route)                                                         \
    {                                                                                                        \
        fork_in_road(unit, route);                                                                           \
        __asm__ volatile("# " #name);                                                                        \
    }
ROAD(north)
ROAD(east)
ROAD(south)

static NOINLINE void fork_in_road(long unit, long route)
{
    static void (*const roads[])(long, long) = {north, east, south};
    widget_t widget;
    if (unit)
        roads[route / unit % 3](unit / 3, route);
    else
        CHECK(widget_create(64, 0, &widget) == 0);
    __asm__ volatile("");
}

int main(int count, char **arguments)
{
    CHECK(count == 2);
    for (long route = strtol(arguments[1], NULL, 10); route > 0; route--)
        fork_in_road(FIRST_UNIT, route);
    return 0;
}
