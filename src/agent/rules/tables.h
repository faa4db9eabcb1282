/* Hooks the functions in a table that a call has returned or filled in. */
#pragma once

#include "agent/stacks/site.h"

void tables_wrap(struct site *site);
