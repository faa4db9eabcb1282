#include "agent/rules/faults.h"

COLD bool fault_strikes(struct call *call, const struct rule *rule)
{
    struct process *process = call->thread->process;
    if (!rule_can_fail(rule) || load_relaxed(&agent_link.run->fault_taken))
        return false;
    struct site site = site_of(call);
    site_locate(&site);
    if (!site.stack ||
        ((const struct rec_stack *)record_at(process, site.stack))->identity != process->fault ||
        !compare_swap(&agent_link.run->fault_taken, 0, 1))
        return false;
    store_release(&process->writer.header->fault, site.stack);
    return true;
}

COLD void fault_answer(struct call *call, const struct rule *rule)
{
    int32_t *error = (int32_t *)call_value(call, rule->error);
    if (error)
        *error = rule->failure;
    call->result = rule->result == RESULT_POINTER ? 0 : (uint64_t)(int64_t)rule->failure;
    /* Vulkan promises null handles in an array. A single handle is left as it was. */
    rule_each_effect (effect, rule) {
        void *handles = (void *)call_value(call, effect->handle);
        size_t size =
            agent_link.types[effect->type].flags & TYPE_NARROW ? sizeof(uint32_t) : sizeof(uint64_t);
        if (effect->kind == EFFECT_NEW && effect->count.place && handles)
            memset(handles, 0, MAX((int32_t)call_count(call, effect->count), 0) * size);
    }
}
