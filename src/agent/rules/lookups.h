/* Wraps the functions that an API hands out by name. */
#pragma once

#include "agent/stacks/site.h"

/* The call is a look-up that has succeeded. */
void lookup_wrap(struct site *site);
