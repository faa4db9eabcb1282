/* Makes one create of the run fail, for `caulk faults`. */
#pragma once

#include "agent/stacks/site.h"

/* Whether this call is the one. If so, the function must not be called. */
bool fault_strikes(struct call *call, const struct rule *rule);

/* Leaves what the function would after a failure. */
void fault_answer(struct call *call, const struct rule *rule);
