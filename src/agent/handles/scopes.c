#include "agent/handles/scopes.h"

#include "agent/handles/ending.h"

#define DEVICE_BIT 0x80000000U

/* A thread's map has, for each API, its stack of scopes under the keys from 0, and these. */
enum { KEY_DEPTH = -1, KEY_ARENA = -2 };

static uint32_t device_scope(uint16_t api, uint32_t device)
{
    return (uint32_t)map_hash(device, api) | DEVICE_BIT;
}

uint32_t scope_of_host(uint16_t api, uint64_t host)
{
    return ((uint32_t)(map_hash(host, api) >> 32) & ~DEVICE_BIT) | 1;
}

/* Stores a number that may be 0, which a map takes for absence. */
static void set(struct process *process, struct map *map, uint64_t key, uint32_t subkey, uint32_t number)
{
    struct map_entry *entry = map_find(map, key, subkey);
    if (number)
        process_remember(process, map, key, subkey, number);
    else if (entry->value)
        map_remove(map, entry);
}

static uint32_t get_own(const struct site *site, int64_t key)
{
    return map_get(&site->thread->scopes, (uint64_t)key, site_rule(site)->api);
}

static void set_own(const struct site *site, int64_t key, uint32_t number)
{
    set(site->thread->process, &site->thread->scopes, (uint64_t)key, site_rule(site)->api, number);
}

APART uint32_t scope_current(const struct site *site)
{
    uint32_t scope = get_own(site, get_own(site, KEY_DEPTH));
    return scope ? scope : device_scope(site_rule(site)->api, 0);
}

static APART uint32_t look_up_name(struct process *process, uint16_t api, uint64_t host)
{
    lock_take(&process->scopes_lock);
    uint32_t scope = map_get(&process->scope_names, host, api);
    lock_drop(&process->scopes_lock);
    return scope;
}

static void set_name(const struct site *site, uint64_t host, uint32_t scope)
{
    struct process *process = site->thread->process;
    lock_take(&process->scopes_lock);
    set(process, &process->scope_names, host, site_rule(site)->api, scope);
    lock_drop(&process->scopes_lock);
}

uint32_t scope_of(struct process *process, uint16_t api, uint64_t host)
{
    if (!host)
        return 0;
    uint32_t scope =
        unlikely(load_relaxed(&process->scope_names.count)) ? look_up_name(process, api, host) : 0;
    return scope ? scope : scope_of_host(api, host);
}

uint32_t scope_named(const struct site *site)
{
    return scope_of(site->thread->process, site_rule(site)->api,
                    call_value(site->call, site_rule(site)->host));
}

APART uint32_t scope_meant(const struct site *site)
{
    uint32_t scope = scope_named(site);
    return scope ? scope : scope_current(site);
}

static COLD void forget_name(const struct site *site, uint64_t host)
{
    set_name(site, host, 0);
}

uint32_t scope_of_new(const struct site *site, const struct effect *effect, uint64_t value)
{
    uint32_t flags = type_at(effect->type)->flags;
    if (unlikely(flags & TYPE_HOSTS))
        forget_name(site, value);
    if (effect->flags & EFFECT_LASTING)
        return 0;
    return flags & TYPE_SCOPED ? scope_meant(site) : scope_named(site);
}

APART bool scope_in_arena(const struct site *site)
{
    return get_own(site, KEY_ARENA) != 0;
}

APART bool scope_only_lends(const struct site *site)
{
    return get_own(site, KEY_ARENA) & VERB_LENDS;
}

static void pop(const struct site *site)
{
    uint32_t depth = get_own(site, KEY_DEPTH);
    set_own(site, depth, 0);
    set_own(site, KEY_DEPTH, depth - (depth > 0));
}

COLD void scope_leave(const struct site *site, uint64_t host)
{
    if (scope_current(site) == scope_of_host(site_rule(site)->api, host))
        pop(site);
}

/* Returns whether the last hold has gone. */
static bool count_holds(const struct site *site, uint32_t scope)
{
    struct process *process = site->thread->process;
    uint16_t verbs = site_rule(site)->verbs;
    lock_take(&process->scopes_lock);
    uint32_t before = map_get(&process->scope_holds, scope, 0);
    uint32_t after = verbs & VERB_HOLDS ? before + 1 : verbs & VERB_RESETS ? 0 : before - (before > 0);
    set(process, &process->scope_holds, scope, 0, after);
    lock_drop(&process->scopes_lock);
    return before && !after;
}

COLD void scope_apply(struct site *site, uint64_t handle)
{
    const struct rule *rule = site_rule(site);
    uint32_t scope = rule->device.place ? device_scope(rule->api, call_count(site->call, rule->device))
                     : rule->host.place ? scope_named(site)
                     : rule_has(rule, EFFECT_NEW) && handle ? scope_of_host(rule->api, handle)
                                                            : scope_current(site);
    if (rule->verbs & VERB_NAMES && handle)
        set_name(site, handle, scope);
    if (rule->verbs & VERB_PUSHES)
        set_own(site, KEY_DEPTH, get_own(site, KEY_DEPTH) + 1);
    if (rule->verbs & (VERB_SELECTS | VERB_PUSHES))
        set_own(site, get_own(site, KEY_DEPTH), scope);
    if (rule->verbs & VERB_POPS)
        pop(site);
    if (rule->verbs & (VERB_BEGINS_ARENA | VERB_ENDS_ARENA))
        set_own(site, KEY_ARENA, rule->verbs & (VERB_BEGINS_ARENA | VERB_LENDS));
    if (rule->verbs & VERB_BEGINS_ARENA)
        site->thread->plan = 0;

    uint32_t *cache_depth = &site->thread->cache_depth;
    *cache_depth += (rule->verbs & VERB_BEGINS_CACHE) != 0;
    *cache_depth -= rule->verbs & VERB_ENDS_CACHE && *cache_depth;

    bool last_hold_gone = rule->verbs & (VERB_HOLDS | VERB_DROPS) && count_holds(site, scope);
    /* A reset is a device's, and leaves alone a context that the program has made. */
    bool resets = (last_hold_gone || rule->verbs & VERB_RESETS) && scope & DEVICE_BIT;
    if (resets)
        handle_end_scope(site, scope);
    if (rule->verbs & VERB_FINALIZES)
        handle_end_api(site);
    if ((resets || rule->verbs & VERB_FINALIZES) && !site->nested)
        store_relaxed(&site->thread->header->reset, site->stack);
}
