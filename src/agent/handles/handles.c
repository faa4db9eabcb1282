#include "agent/handles/handles.h"

#include "agent/handles/misuse.h"
#include "agent/handles/references.h"
#include "agent/handles/scopes.h"
#include "agent/handles/table.h"

/* A new handle has the value of a live one. Returns that one if it must go. */
static COLD rec_ref displace(const struct site *site, struct slot *slot)
{
    struct process *process = site->thread->process;
    rec_ref ref = slot->entry->value;
    const struct rec_handle *old = handle_at(process, ref);
    struct rec_tally *tally = tally_of(process, old);
    bool is_leak = old->ended_by || type_at(slot->type)->flags & TYPE_REPEATS;
    if (table_was_made_inside(site, old))
        fetch_add(&tally->forwarded, 1);
    else if (is_leak && !(tally->flags & REC_TALLY_ARENA))
        return 0;
    else if (!(tally->flags & (REC_TALLY_NESTED | REC_TALLY_BORROWED | REC_TALLY_ARENA)))
        fetch_add(&process->writer.header->unseen_releases, 1);
    table_remove(site, slot, ref, TOMBSTONE_REUSED);
    slot->entry = map_find(&slot->shard->handles, slot->value, slot->type);
    return ref;
}

rec_ref handle_create(struct site *site, const struct effect *effect, uint64_t value, uint64_t bytes)
{
    struct process *process = site->thread->process;
    site_locate(site);
    struct birth birth = {.bytes = bytes, .scope = scope_of_new(site, effect, value)};
    birth.in_arena = unlikely(effect->flags & EFFECT_ARENA) && scope_in_arena(site);
    family_lock(process, effect->type);
    birth.pool = table_find_pool(site, effect->type);
    /* The end of a pool that was not seen created would not be seen to end its members. */
    birth.in_arena |= !birth.pool && type_at(effect->type)->flags & TYPE_OWNED;

    struct slot slot = slot_lock(process, value, effect->type);
    rec_ref displaced = unlikely(slot.entry->value) ? displace(site, &slot) : 0;
    rec_ref ref = table_add(site, &slot, effect, birth);
    slot_unlock(&slot);
    if (unlikely(displaced))
        table_bury(site, displaced);
    family_unlock(process, effect->type);
    return birth.in_arena ? 0 : ref;
}

APART void handle_retain(struct site *site, const struct effect *effect, uint64_t value)
{
    struct process *process = site->thread->process;
    site_locate(site);
    struct slot slot = slot_lock(process, value, effect->type);
    rec_ref ref = slot.entry->value;
    if (ref) {
        uint32_t *references = &handle_at(process, ref)->references;
        *references += *references < UINT32_MAX;
        references_count(slot.shard, ref, site, false);
    } else if (!(type_at(effect->type)->flags & (TYPE_PERMANENT | TYPE_OWNED))) {
        /* From a getter, a callback or the parent process. This reference is still the program's to drop. */
        ref = table_add(site, &slot, effect, (struct birth){0});
        if (ref)
            handle_at(process, ref)->kept = true;
    }
    slot_unlock(&slot);
}

static COLD void examine_use(struct site *site, const struct effect *effect, uint64_t value)
{
    struct process *process = site->thread->process;
    struct slot slot = slot_lock(process, value, effect->type);
    struct tombstone tombstone = *slot.tombstone;
    bool dead = slot_tombstone(&slot) && tombstone.state == TOMBSTONE_DEAD &&
                (!slot.entry->value || handle_at(process, slot.entry->value)->ended_by);
    slot_unlock(&slot);
    if (!dead)
        return;
    /* A callback can be given a new handle before the call that makes it has returned. */
    site_locate(site);
    if (!site->nested)
        misuse_of_dead(site, REC_USE_AFTER_RELEASE, &tombstone);
}

/* Uses are the commonest calls, so one of a live handle takes no lock and no stack. */
void handle_use(struct site *site, const struct effect *effect, uint64_t value)
{
    if (unlikely(table_may_be_dead(site->thread->process, value, effect->type)))
        examine_use(site, effect, value);
}

APART void handle_keep(struct site *site, const struct effect *effect, uint64_t value)
{
    struct process *process = site->thread->process;
    struct slot slot = slot_lock(process, value, effect->type);
    if (slot.entry->value)
        handle_at(process, slot.entry->value)->kept = true;
    slot_unlock(&slot);
}

APART void handle_borrow(struct site *site, const struct effect *effect, uint64_t value)
{
    struct slot slot = slot_lock(site->thread->process, value, effect->type);
    if (slot_tombstone(&slot))
        slot.tombstone->state = TOMBSTONE_REUSED;
    slot_unlock(&slot);
}

COLD void handle_doubt(struct site *site, const struct effect *effect, uint64_t value)
{
    struct slot slot = slot_lock(site->thread->process, value, effect->type);
    table_mark_dead(&slot, &(struct rec_handle){0}, 0, TOMBSTONE_DOUBTFUL);
    slot_unlock(&slot);
}

APART void handle_empty(struct site *site, const struct effect *effect, uint64_t value)
{
    struct process *process = site->thread->process;
    site_locate(site);
    family_lock(process, effect->type);
    rec_ref pool = table_find(process, value, effect->type);
    if (pool)
        table_end_members(site, pool);
    family_unlock(process, effect->type);
}
