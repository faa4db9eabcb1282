/* Makes one call fail: a host allocation, which the linker sends here, or a call to the fake back end. */
#pragma once

#include <stdbool.h>

/* The call that fails, counted from 1 on this thread. 0 for none. */
void fail_call(long number);

/* Counts a call, and says whether it is the one. */
bool fault_strikes(void);

/* Whether the chosen call is still to come. */
bool fault_is_pending(void);
