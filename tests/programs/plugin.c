/* A library that uses widgets on behalf of loader.c. Each function leaks one. */
#include "check.h"
#include "widget.h"

#include <dlfcn.h>

typedef widget_t opener(const char *);

#ifdef PADDING
/* Gives a second build other frames at the same addresses. */
#define PAD()                                                                                                \
    volatile char padding[PADDING] = {1};                                                                    \
    CHECK(padding[0])
#else
#define PAD() (void)0
#endif

void linked(void)
{
    PAD();
    CHECK(widget_open("linked"));
}

void by_default_lookup(void)
{
    CHECK(((opener *)dlsym(RTLD_DEFAULT, "widget_open"))("default"));
}

void by_own_lookup(void)
{
    CHECK(((opener *)dlsym(dlopen("libwidget.so", RTLD_LAZY), "widget_open"))("own"));
}

/* Only this library's RUNPATH leads there. */
void by_own_runpath(void)
{
    void *library = dlopen("libwidget-elsewhere.so", RTLD_LAZY);
    CHECK(library && ((opener *)dlsym(library, "widget_open"))("elsewhere"));
}

__attribute__((constructor)) static void at_load(void)
{
    if (getenv("LEAK_AT_LOAD"))
        CHECK(widget_open("constructor"));
}
