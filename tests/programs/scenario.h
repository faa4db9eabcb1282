/* A test program is a set of scenarios. Usage: PROGRAM SCENARIO [fixed] */
#pragma once

#include "check.h"

#include <stdbool.h>
#include <string.h>

struct scenario {
    const char *name;
    void (*run)(void);
};

/* Whether to run the form without the fault. */
static bool fixed;

/* `scenarios` ends with a NULL name. */
static inline const struct scenario *choose_scenario(const struct scenario *scenarios, int count,
                                                     char **arguments)
{
    CHECK(count >= 2);
    fixed = count > 2 && strcmp(arguments[2], "fixed") == 0;
    while (scenarios->name && strcmp(scenarios->name, arguments[1]) != 0)
        scenarios++;
    CHECK(scenarios->name);
    return scenarios;
}
