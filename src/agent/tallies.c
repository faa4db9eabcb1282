#include "agent/tallies.h"

static rec_ref add_tally(const struct site *site, const struct effect *effect, bool in_arena)
{
    struct process *process = site->thread->process;
    const struct handle_type *type = &agent_link.types[effect->type];
    rec_ref api = process_text(process, type->api_name);
    rec_ref label = process_text(process, effect->label);
    rec_ref releaser = process_text(process, type->releaser);
    rec_ref ref = writer_add(&process->writer, REC_TALLY, sizeof(struct rec_tally));
    if (!ref)
        return 0;
    struct rec_tally *tally = record_at(process, ref);
    tally->api = api;
    tally->type = label;
    tally->releaser = releaser;
    tally->type_id = effect->type;
    tally->flags =
        (site->nested ? REC_TALLY_NESTED : 0) | (effect->flags & EFFECT_OPTIONAL ? REC_TALLY_OPTIONAL : 0) |
        (in_arena ? REC_TALLY_ARENA : 0) | (type->flags & TYPE_CONTAINS ? REC_TALLY_CONTAINER : 0) |
        (effect->kind == EFFECT_RETAIN ? REC_TALLY_BORROWED : 0);
    tally->origin = site->thread->clock;
    store_release(&tally->stack, site->stack);
    return ref;
}

COLD rec_ref tally_find_slowly(const struct site *site, const struct effect *effect, uint32_t kind)
{
    struct thread *thread = site->thread;
    struct process *process = thread->process;
    if (!site->stack)
        return 0;
    uint64_t key = (uint64_t)thread->lane << 32 | site->stack;
    lock_take(&process->catalogue_lock);
    rec_ref tally = map_get(&process->tallies, key, kind);
    if (!tally) {
        tally = add_tally(site, effect, kind & TALLY_IN_ARENA);
        process_remember(process, &process->tallies, key, kind, tally);
    }
    lock_drop(&process->catalogue_lock);
    if (tally)
        map_put(&thread->tallies, site->stack, kind, tally);
    return tally;
}
