#include "agent/stacks/site.h"

#include "agent/stacks/helpers.h"
#include "agent/stacks/python_stacks.h"
#include "agent/stacks/stacks.h"

static APART void confirm_nesting(struct site *site)
{
    struct thread *thread = site->thread;
    const struct rec_stack *stack = site->stack ? record_at(thread->process, site->stack) : NULL;
    site->nested = !stack || stack->flags & (REC_STACK_HAS_API_FRAME | REC_STACK_CUT);
    if (!site->nested) {
        /* A longjmp or an exception has left the calls that seemed to be around this one. */
        thread->open_calls[0] = *open_call_at(thread, site->call->depth);
        thread->depth = MIN(thread->depth, 1);
        site->call->depth = 0;
    }
}

void site_locate(struct site *site)
{
    if (site->located)
        return;
    struct call *call = site->call;
    if (!call->located) {
        call->located = stack_take(site->thread, call);
        if (unlikely(agent_link.python.module_serial) && call->located) {
            call->located = python_stack(site->thread, call, call->located);
            if (thread_local_state.is_helper)
                call->located = helpers_stack(site->thread, call, call->located);
        }
    }
    site->located = true;
    site->stack = call->located;
    if (unlikely(call->depth))
        confirm_nesting(site);
    if (likely(!call->depth))
        store_relaxed(&site->thread->record->in_call, site->stack);
}

APART void site_announce_slowly(struct call *call, const struct rule *rule)
{
    struct site site = site_of(call);
    /* Python's frames cost so much that they are read only where a handle is likely to need them anyway. */
    if (rule->traits & TRAIT_HEAVY &&
        (!agent_link.python.module_serial || rule_has(rule, EFFECT_NEW) || rule_has(rule, EFFECT_RELEASE)))
        site_locate(&site);
    else
        store_relaxed(&call->thread->record->in_call, stack_of_caller(call->thread, call));
}

bool site_is_in_program(const struct site *site)
{
    const struct module *caller = link_find_module(&agent_link, call_origin(site->call));
    return caller && caller->is_program;
}
