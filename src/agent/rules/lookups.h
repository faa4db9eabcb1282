/* Wraps the functions that an API hands out by name. */
#pragma once

#include "agent/stacks/site.h"

/* The call is a look-up that has succeeded. */
void lookup_wrap(struct site *site);

/* Comes before the call of a function that was looked up, and has no row. */
void lookup_note_unknown_call(const struct hook *hook);
