#include "agent/stacks.h"

#include "agent/modules.h"

static struct rec_frame frame_at(struct process *process, uintptr_t address)
{
    if (address + 1 == (uintptr_t)thunk_return)
        return (struct rec_frame){.tag = REC_FRAME_API};
    const struct module *module = link_find_module(&agent_link, address);
    if (!module)
        return (struct rec_frame){REC_FRAME_JIT, 0, address};
    return (struct rec_frame){REC_FRAME_NATIVE, module_record(process, module), address - module->bias};
}

/* Frames name modules, not addresses, so a library that is loaded again keeps its stacks. */
static rec_ref find_or_add(struct process *process, const struct walker *walker, const struct rule *rule)
{
    static struct rec_frame frames[REC_FRAMES_MAX];
    uint16_t flags = walker->cut ? REC_STACK_CUT : 0;
    uint64_t hash = 0;
    for (size_t i = 0; i < walker->count; i++) {
        frames[i] = frame_at(process, walker->addresses[i]);
        hash = hash_mix(hash_mix(hash + 1, frames[i].where), frames[i].address);
        if (frames[i].tag == REC_FRAME_API)
            flags |= REC_STACK_HAS_API_FRAME;
    }
    rec_ref ref = map_get(&process->stacks, hash, rule->name);
    if (ref)
        return ref;

    rec_ref call = process_text(process, rule->name);
    size_t size = walker->count * sizeof *frames;
    ref = writer_add(&process->writer, REC_STACK, sizeof(struct rec_stack) + size);
    if (!process_remember(process, &process->stacks, hash, rule->name, ref))
        return 0;
    struct rec_stack *stack = record_at(process, ref);
    memcpy(stack->frames, frames, size);
    stack->flags = flags;
    stack->frame_count = (uint16_t)walker->count;
    store_release(&stack->call, call);
    return ref;
}

static COLD rec_ref catalogue(struct thread *thread, const struct rule *rule)
{
    struct process *process = thread->process;
    lock_take(&process->catalogue_lock);
    rec_ref stack = find_or_add(process, &thread->walker, rule);
    lock_drop(&process->catalogue_lock);
    if (stack)
        map_put(&thread->stacks, thread->walker.hash, rule->name, stack);
    return stack;
}

APART rec_ref stack_take_slowly(struct thread *thread, const struct call *call, struct memo_key key)
{
    uint32_t unloads = load_acquire(&agent_link.unloads);
    if (unlikely(thread->unloads != unloads)) {
        thread->unloads = unloads;
        memo_clear(&thread->memo);
        walker_forget(&thread->walker);
        map_clear(&thread->stacks);
    }
    const struct rule *rule = call->hook->rule;
    walk(&thread->walker, &thread->stack_memory, call, memo_evict(&thread->memo, key));
    rec_ref stack = map_get(&thread->stacks, thread->walker.hash, rule->name);
    if (unlikely(!stack))
        stack = catalogue(thread, rule);
    if (stack)
        memo_keep(&thread->memo, key, stack);
    return stack;
}
