/* Interprets a function's rule before and after each call of it. */
#include "agent/call.h"

#include "agent/children.h"
#include "agent/foreign.h"
#include "agent/handles.h"
#include "agent/stacks.h"
#include "agent/thread.h"

/* The handles that an effect concerns. */
struct values {
    uint64_t *items;
    uint32_t count;
};

static struct values values_of(struct call *call, const struct effect *effect)
{
    bool is_array = effect->count.place != PLACE_NONE;
    bool by_address = is_array || (effect->kind == EFFECT_NEW && effect->handle.place != PLACE_RESULT);
    uint64_t *items = by_address ? (uint64_t *)call_value(call, effect->handle)
                                 : (uint64_t *)call_operand(call, effect->handle);
    return (struct values){items, !items ? 0 : is_array ? call_count(call, effect->count) : 1};
}

static const struct effect *effects_of(const struct rule *rule)
{
    return rules_effects(agent_link.rules) + rule->first_effect;
}

/* Takes the stack once per call, and only when some handle needs it. */
static void locate(struct call *call, struct site *site)
{
    if (site->thread)
        return;
    struct thread *thread = call->thread;
    site->thread = thread;
    site->entered = call->entered;
    site->stack = stack_take(thread, call);
    if (!call->depth)
        return;
    uint16_t flags =
        site->stack ? ((struct rec_stack *)record_at(thread->process, site->stack))->flags : REC_STACK_CUT;
    site->nested = flags & (REC_STACK_HAS_API_FRAME | REC_STACK_CUT);
    if (!site->nested) {
        /* A longjmp or an exception has left the calls that seemed to be around this one. */
        thread->open_calls[0] = thread->open_calls[MIN(call->depth, OPEN_CALLS_MAX - 1)];
        thread->depth = MIN(thread->depth, 1);
        call->depth = 0;
    }
}

/* A loader that passes a retain or release on to a layer or driver makes one call, not two. */
static bool is_forwarded(struct call *call, const struct effect *effect, uint64_t first_value)
{
    struct open_call *open = call->thread->open_calls;
    for (uint32_t i = 0; i < MIN(call->depth, OPEN_CALLS_MAX - 1); i++)
        if (open[i].effect && open[i].effect->kind == effect->kind && open[i].effect->type == effect->type &&
            open[i].first_value == first_value)
            return true;
    return false;
}

static void change_references(struct call *call, struct site *site, const struct effect *effect,
                              struct values values)
{
    for (uint32_t i = 0; i < values.count; i++) {
        if (!values.items[i])
            continue;
        locate(call, site);
        if (is_forwarded(call, effect, values.items[0]))
            return;
        if (effect->kind == EFFECT_RETAIN)
            handle_retain(site, effect, values.items[i]);
        else if (effect->kind == EFFECT_RELEASE)
            handle_release(site, effect, values.items[i], call_value(call, call->hook->rule->owner));
        else
            handle_empty(site, effect, values.items[i]);
    }
}

static void create(struct call *call, struct site *site, const struct effect *effect, struct values values)
{
    const struct rule *rule = call->hook->rule;
    const uint32_t *made = (const uint32_t *)call_value(call, rule->out_count);
    if (made)
        values.count = MIN(values.count, *made);
    for (uint32_t i = 0; i < values.count; i++) {
        if (values.items[i]) {
            locate(call, site);
            handle_create(site, effect, values.items[i], call_value(call, rule->size),
                          call_value(call, rule->owner));
        }
    }
}

/* Releases are recorded first: once the call has freed an address, another thread's create can get it. */
static void before(struct call *call, const struct rule *rule)
{
    struct site site = {0};
    if (rule->out_count.place != PLACE_NONE && !call_value(call, rule->out_count))
        *call_word(call, rule->out_count.word) = (uintptr_t)&call->spare_out_count;

    for (const struct effect *effect = effects_of(rule); effect < effects_of(rule) + rule->effect_count;
         effect++) {
        if (effect->kind == EFFECT_NEW) {
            /* After a failure, only what the call itself wrote may be taken for a handle. */
            struct values values =
                rule->result == RESULT_PARTIAL ? values_of(call, effect) : (struct values){0};
            for (uint32_t i = 0; i < values.count; i++)
                values.items[i] = 0;
            continue;
        }
        struct values values = values_of(call, effect);
        if (!values.count || call_value(call, rule->unless))
            continue;
        if (effect->kind != EFFECT_RETAIN)
            change_references(call, &site, effect, values);
        struct open_call *open = &call->thread->open_calls[MIN(call->depth, OPEN_CALLS_MAX - 1)];
        open->effect = effect;
        open->first_value = values.items[0];
    }
}

static void after(struct call *call, const struct rule *rule)
{
    struct site site = {0};
    for (const struct effect *effect = effects_of(rule); effect < effects_of(rule) + rule->effect_count;
         effect++) {
        if (effect->kind == EFFECT_NEW)
            create(call, &site, effect, values_of(call, effect));
        else if (effect->kind == EFFECT_RETAIN)
            change_references(call, &site, effect, values_of(call, effect));
    }
}

static bool sounds_like_lifetime(const char *name)
{
    const char *prefix = rules_text(agent_link.rules, agent_link.rules->lifetime_prefixes);
    for (; *prefix; prefix += strlen(prefix) + 1)
        if (strncmp(name, prefix, strlen(prefix)) == 0)
            return true;
    return false;
}

static bool called_by_program(const struct call *call)
{
    const struct module *caller = link_find_module(&agent_link, call->return_address - 1);
    return caller && caller->is_program;
}

static COLD void wrap_function(struct call *call, const struct rule *rule)
{
    const char *name = (const char *)call_value(call, rule->subject);
    if (!name || link_is_stub(&agent_link, call->result))
        return;
    /* A loader that fills its own tables keeps the real functions: its callers are seen further out. */
    struct site site = {0};
    if (call->depth)
        locate(call, &site);
    if (site.nested && !called_by_program(call))
        return;
    const struct rule *found = rules_find(agent_link.rules, name);
    if (found || sounds_like_lifetime(name))
        call->result = link_hook(&agent_link, found, name, call->result, false);
}

static COLD void enter_other(struct call *call, const struct hook *hook)
{
    if (!hook->rule)
        run_note(agent_link.run, NOTE_UNKNOWN_FUNCTION, agent_link.unknown_names + hook->unknown_name, 0);
    else if (hook->rule->kind == RULE_EXIT)
        process_end(REC_EXITED_ABRUPTLY, (int)call->registers[0]);
    else
        children_check(call, hook->rule);
}

/* A user's row may be too short, as when it has '_' for a struct passed by value. */
static long words_to_copy(const struct call *call, const struct rule *rule)
{
    if (likely(!rule->spare_words))
        return rule->stack_words;
    const uint64_t *last_needed = &call->stack[rule->stack_words] - 1;
    uintptr_t last_wanted = (uintptr_t)(last_needed + rule->spare_words);
    if (page_of(last_wanted) == page_of((uintptr_t)last_needed) ||
        stack_memory_readable(&call->thread->stack_memory, last_wanted))
        return rule->stack_words + rule->spare_words;
    return (const uint64_t *)page_of(last_wanted) - call->stack;
}

static void open_call(struct thread *thread, struct call *call)
{
    /* Calls that lay deeper on the stack than this one cannot be around it. */
    uint32_t depth = thread->depth;
    while (depth && thread->open_calls[MIN(depth, OPEN_CALLS_MAX) - 1].frame <= (uintptr_t)call)
        depth--;
    thread->open_calls[MIN(depth, OPEN_CALLS_MAX - 1)] = (struct open_call){.frame = (uintptr_t)call};
    thread->depth = depth + 1;
    call->thread = thread;
    call->depth = depth;
    call->entered = thread_clock(thread);
}

HOT_PATH long call_enter(struct call *call)
{
    const struct hook *hook = call->hook;
    const struct rule *rule = hook->rule;
    call->target =
        unlikely(hook->indirect) ? call_foreign((uintptr_t(*)(void *))hook->real, NULL) : hook->real;
    if (unlikely(!rule || rule->kind != RULE_API)) {
        enter_other(call, hook);
        return CALL_PASS;
    }
    struct thread *thread = thread_enter(rule);
    if (unlikely(!thread))
        return CALL_PASS;
    open_call(thread, call);
    if (rule->is_work)
        thread_tick(thread);
    if (rule->effect_count)
        before(call, rule);
    long words = words_to_copy(call, rule);
    thread_leave();
    return words;
}

static bool succeeded(const struct call *call, const struct rule *rule)
{
    if (rule->result == RESULT_STATUS)
        return (uint32_t)call->result == 0;
    return call->result || (rule->result != RESULT_POINTER && rule->result != RESULT_FUNCTION);
}

HOT_PATH void call_leave(struct call *call)
{
    const struct rule *rule = call->hook->rule;
    struct thread *thread = thread_enter(rule);
    if (unlikely(!thread))
        return;
    /* A callback has forked, or a coroutine has moved to another thread. */
    if (unlikely(thread != call->thread))
        open_call(thread, call);
    if (succeeded(call, rule)) {
        if (rule_has(rule, EFFECT_NEW) || rule_has(rule, EFFECT_RETAIN))
            after(call, rule);
        else if (rule->result == RESULT_FUNCTION)
            wrap_function(call, rule);
    }
    thread->depth = MIN(thread->depth, call->depth);
    thread_leave();
}
