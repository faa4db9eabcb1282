/* Recognises the runtimes of Python and Objective-C among the objects that are loaded. */
#pragma once

#include "agent/audit/image.h"
#include "agent/link.h"

void languages_find(struct link *link, const struct image *image, const struct module *module,
                    const char *name);
