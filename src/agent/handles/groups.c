#include "agent/handles/groups.h"

#include "agent/handles/scopes.h"

/* The subkeys of a scope in the process's map. A live context counts as one member of itself. */
enum { GROUP, MEMBERS };

static uint32_t get(struct process *process, uint32_t scope, uint32_t subkey)
{
    lock_take(&process->scopes_lock);
    uint32_t value = map_get(&process->groups, scope, subkey);
    lock_drop(&process->scopes_lock);
    return value;
}

APART uint32_t groups_find(struct process *process, uint32_t context)
{
    return get(process, context, GROUP);
}

APART bool groups_has_live(struct process *process, uint32_t context)
{
    return get(process, context, MEMBERS) != 0;
}

COLD void groups_join(const struct site *site, uint64_t context)
{
    struct process *process = site->thread->process;
    uint16_t realm = site_rule(site)->realm;
    uint32_t own = scope_of_host(realm, context);
    uint64_t partner = call_value(site->call, site_rule(site)->shares);
    lock_take(&process->scopes_lock);
    /* A call inside this one may have made it already. */
    if (!map_get(&process->groups, own, MEMBERS)) {
        uint32_t group = partner ? map_get(&process->groups, scope_of_host(realm, partner), GROUP) : 0;
        /* No context has so small a value. */
        group = group ? group : scope_of_host(realm, ++process->groups_made);
        process_remember(process, &process->groups, own, GROUP, group);
        process_remember(process, &process->groups, own, MEMBERS, 1);
        process_remember(process, &process->groups, group, MEMBERS,
                         map_get(&process->groups, group, MEMBERS) + 1);
    }
    lock_drop(&process->scopes_lock);
}

/* Returns whether that was its last member. */
static bool drop_member(struct process *process, uint32_t scope)
{
    struct map_entry *members = map_find(&process->groups, scope, MEMBERS);
    bool is_last = members->value == 1;
    if (is_last)
        map_remove(&process->groups, members);
    else if (members->value)
        members->value--;
    return is_last;
}

APART uint32_t groups_leave(struct process *process, uint32_t context)
{
    lock_take(&process->scopes_lock);
    uint32_t group = map_get(&process->groups, context, GROUP);
    bool ends = drop_member(process, context) && drop_member(process, group);
    lock_drop(&process->scopes_lock);
    return ends ? group : 0;
}
