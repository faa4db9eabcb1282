/*
 * The functions that libcaulk looks for, and calls if it finds them. They do nothing themselves: their rows
 * in apis/caulk.api have them hooked like any other API's.
 */
#include "bare/compiler.h"

#define ANNOTATION(name)                                                                                     \
    EXPORTED void name(void);                                                                                \
    void name(void)                                                                                          \
    {                                                                                                        \
    }

ANNOTATION(caulk_agent_allocated)
ANNOTATION(caulk_agent_retained)
ANNOTATION(caulk_agent_released)
ANNOTATION(caulk_agent_reclaimed)
ANNOTATION(caulk_agent_step)
ANNOTATION(caulk_agent_enter_pool)
ANNOTATION(caulk_agent_leave_pool)
