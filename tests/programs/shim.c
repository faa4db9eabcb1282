/* Another tool's preload, which passes a call on with RTLD_NEXT. */
#include "widget.h"

#include <dlfcn.h>
#include <stdio.h>

widget_t widget_open(const char *name)
{
    widget_t widget = ((widget_t(*)(const char *))dlsym(RTLD_NEXT, "widget_open"))(name);
    printf("shim saw %s\n", name);
    return widget;
}
