/* Notices when the program starts another that the agent will not get into. */
#pragma once

#include "agent/call.h"

/* `call` is of an exec or spawn function. Safe in a child of vfork. */
void children_check(struct call *call, const struct rule *rule);
