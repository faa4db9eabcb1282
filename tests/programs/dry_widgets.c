/* A program of a user's own API, and ways of getting at a device that a dry run has to stop. */
#include "scenario.h"
#include "widget.h"

#include <dlfcn.h>

static void leak(void)
{
    for (int i = 0; i < 30; i++) {
        widget_t widget;
        CHECK(widget_create(100, 0, &widget) == 0); /* @leak */
        CHECK(widget_draw(widget, 1) == 0);
        if (fixed)
            widget_destroy(widget);
    }
}

static void version(void)
{
    widget_destroy(widget_open("any"));
    printf("%d\n", widget_version());
}

static void no_row(void)
{
    widget_t widget = widget_open("any");
    widget_discard(widget);
    widget_destroy(widget);
}

static void driver(void)
{
    int devices = 0;
    void *library = dlopen(getenv("DRIVER"), RTLD_NOW);
    CHECK(library);
    int (*count)(int *) = dlsym(library, "cuDeviceGetCount");
    CHECK(count && count(&devices) == 0);
    printf("%d\n", devices);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        {"leak", leak}, {"version", version}, {"no_row", no_row}, {"driver", driver}, {NULL, NULL}};
    choose_scenario(scenarios, count, arguments)->run();
    return 0;
}
