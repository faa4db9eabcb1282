#include "agent/stacks/site.h"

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
    site->located = true;
    site->stack = stack_take(site->thread, site->call);
    if (unlikely(agent_link.python.module_serial) && site->stack)
        site->stack = python_stack(site->thread, site->call, site->stack);
    if (unlikely(site->call->depth))
        confirm_nesting(site);
}

bool site_is_in_program(const struct site *site)
{
    const struct module *caller = link_find_module(&agent_link, call_origin(site->call));
    return caller && caller->is_program;
}
