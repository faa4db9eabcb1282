/* Reaches the widget library at run time, in each way that there is. It is not linked with it. */
#include "scenario.h"
#include "widget.h"

#include <dlfcn.h>
#include <unistd.h>

#pragma weak widget_open

typedef widget_t opener(const char *);

static void *load(const char *name, int flags)
{
    void *library = dlopen(name, flags | RTLD_LAZY);
    CHECK(library);
    return library;
}

static void leak_through(void *function)
{
    CHECK(function && ((opener *)function)("leaked"));
}

static NOINLINE void *run_plugin(const char *name, int flags, const char *function)
{
    void *plugin = load(name, flags);
    ((void (*)(void))dlsym(plugin, function))();
    return plugin;
}

static void local_dlsym(void)
{
    leak_through(dlsym(load("libwidget.so", RTLD_LOCAL), "widget_open"));
}

static void by_dlvsym(void)
{
    leak_through(dlvsym(load("libwidget.so", RTLD_LOCAL), "widget_open", "WIDGET_1"));
}

static void local_plugin(void)
{
    run_plugin("libplugin.so", RTLD_LOCAL, "linked");
}

static void plugin_constructor(void)
{
    setenv("LEAK_AT_LOAD", "1", 1);
    load("libplugin.so", RTLD_LOCAL);
}

static void plugin_default_lookup(void)
{
    run_plugin("libplugin.so", RTLD_LOCAL, "by_default_lookup");
}

static void deepbind_linked(void)
{
    run_plugin("libplugin.so", RTLD_DEEPBIND, "linked");
}

static void deepbind_dlsym(void)
{
    run_plugin("libplugin.so", RTLD_DEEPBIND, "by_own_lookup");
}

static void by_dlmopen(void)
{
    void *plugin = dlmopen(LM_ID_NEWLM, "libplugin.so", RTLD_LAZY);
    CHECK(plugin);
    ((void (*)(void))dlsym(plugin, "linked"))();
}

/* More often than there are hooks for. */
static void reload(void)
{
    for (int i = 0; i < 1200; i++) {
        void *library = load("libwidget.so", RTLD_LOCAL);
        void (*destroy)(widget_t) = (void (*)(widget_t))dlsym(library, "widget_destroy");
        destroy(((opener *)dlsym(library, "widget_open"))("released"));
        dlclose(library);
        CHECK(!dlopen("libwidget.so", RTLD_LAZY | RTLD_NOLOAD));
    }
    local_dlsym();
}

static void two_versions(void)
{
    void *first = load("libwidget.so", RTLD_LOCAL);
    void *second = load("libwidget.so.2", RTLD_LOCAL);
    CHECK(((int (*)(void))dlsym(first, "widget_version"))() == 1);
    CHECK(((int (*)(void))dlsym(second, "widget_version"))() == 2);
    ((void (*)(widget_t))dlsym(first, "widget_destroy"))(((opener *)dlsym(first, "widget_open"))("released"));
    leak_through(dlsym(second, "widget_open"));
}

static void callers_runpath(void)
{
    run_plugin("libplugin.so", RTLD_LOCAL, "by_own_runpath");
}

static void absent_in_dlsym(void)
{
    CHECK(!dlsym(RTLD_DEFAULT, "widget_open") && !dlsym(RTLD_DEFAULT, "clCreateBuffer"));
    local_dlsym();
}

static void absent_weak(void)
{
    CHECK(!widget_open);
    local_dlsym();
}

static void handed_out(void)
{
    void *(*find)(const char *) =
        (void *(*)(const char *))dlsym(load("libwidget.so", RTLD_LOCAL), "widget_function");
    CHECK(!find("widget_retain") && find("widget_open") == find("widget_open"));
    ((void (*)(widget_t))find("widget_destroy"))(((opener *)find("widget_open"))("released"));
    leak_through(find("widget_open"));
}

static void replaced_plugin(void)
{
    load("libwidget.so", RTLD_LOCAL);
    for (int i = 0; i < 2; i++)
        dlclose(run_plugin(i ? "libplugin-padded.so" : "libplugin.so", RTLD_LOCAL, "linked"));
}

static void relative_plugin(void)
{
    void *plugin = load("./libplugin.so", RTLD_LOCAL);
    CHECK(chdir("/") == 0);
    ((void (*)(void))dlsym(plugin, "linked"))();
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {{"local_dlsym", local_dlsym},
                                                {"dlvsym", by_dlvsym},
                                                {"local_plugin", local_plugin},
                                                {"plugin_constructor", plugin_constructor},
                                                {"plugin_default_lookup", plugin_default_lookup},
                                                {"deepbind_linked", deepbind_linked},
                                                {"deepbind_dlsym", deepbind_dlsym},
                                                {"dlmopen", by_dlmopen},
                                                {"reload", reload},
                                                {"two_versions", two_versions},
                                                {"callers_runpath", callers_runpath},
                                                {"absent_in_dlsym", absent_in_dlsym},
                                                {"absent_weak", absent_weak},
                                                {"handed_out", handed_out},
                                                {"replaced_plugin", replaced_plugin},
                                                {"relative_plugin", relative_plugin},
                                                {NULL, NULL}};
    choose_scenario(scenarios, count, arguments)->run();
    return 0;
}
