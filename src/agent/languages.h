/* Recognises the runtimes of Python and Objective-C among the objects that are loaded. */
#pragma once

#include "agent/link.h"

/* A way to look up what a module exports. The address is 0 if there is no such symbol. */
struct exports {
    uintptr_t (*find)(const void *context, const char *name);
    const void *context;
};

void languages_find(struct link *link, struct exports exports, const struct module *module, const char *name);
