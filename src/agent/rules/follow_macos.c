/* On macOS such a child is only named. */
#include "agent/rules/follow.h"

int follow_try_agent(void)
{
    return 0;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): Linux's writes it */
bool follow(struct call *call, const struct rule *rule, char *const *environment, uint64_t *result)
{
    (void)call, (void)rule, (void)environment, (void)result;
    return false;
}
