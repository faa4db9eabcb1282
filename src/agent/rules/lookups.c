#include "agent/rules/lookups.h"

static bool sounds_like_lifetime(const char *name)
{
    const char *prefix = rules_text(agent_link.rules, agent_link.rules->lifetime_prefixes);
    for (; *prefix; prefix += strlen(prefix) + 1)
        if (strncmp(name, prefix, strlen(prefix)) == 0)
            return true;
    return false;
}

/* A loader that fills its own tables keeps the real functions: its callers are seen further out. */
static bool is_for_a_loader(struct site *site)
{
    if (!site->call->depth || site_rule(site)->wraps_nested)
        return false;
    site_locate(site);
    return site->nested && !site_is_in_program(site);
}

COLD void lookup_wrap(struct site *site)
{
    struct call *call = site->call;
    const struct rule *rule = site_rule(site);
    const char *name = (const char *)call_value(call, rule->subject);
    uint64_t *answer =
        rule->function.place == PLACE_RESULT ? &call->result : (uint64_t *)call_value(call, rule->function);
    if (!name || !answer || !*answer || link_is_stub(&agent_link, *answer) || is_for_a_loader(site))
        return;
    const struct rule *found = rules_find(agent_link.rules, name, call_count(call, rule->version));
    if (found || sounds_like_lifetime(name))
        *answer = link_hook(&agent_link, found, name, *answer, false);
}
