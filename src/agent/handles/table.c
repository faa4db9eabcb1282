#include "agent/handles/table.h"

#include "agent/handles/references.h"

#include <errno.h>

APART rec_ref table_find(struct process *process, uint64_t value, uint16_t type)
{
    struct slot slot = slot_lock(process, value, type);
    rec_ref ref = slot.entry->value;
    slot_unlock(&slot);
    return ref;
}

rec_ref table_find_pool(const struct site *site, uint16_t member_type)
{
    const struct handle_type *type = type_at(member_type);
    uint64_t owner = unlikely(type->flags & TYPE_OWNED) ? call_value(site->call, site_rule(site)->owner) : 0;
    return owner ? table_find(site->thread->process, owner, type->owner) : 0;
}

static APART void join_pool(struct process *process, rec_ref ref, rec_ref pool)
{
    struct rec_handle *member = handle_at(process, ref);
    member->next = map_get(&process->first_members, pool, 0);
    member->previous = 0;
    if (!process_remember(process, &process->first_members, pool, 0, ref))
        return;
    member->owner = pool;
    if (member->next)
        handle_at(process, member->next)->previous = ref;
}

static APART void leave_pool(struct process *process, const struct rec_handle *member)
{
    struct map_entry *first = map_find(&process->first_members, member->owner, 0);
    if (member->next)
        handle_at(process, member->next)->previous = member->previous;
    if (member->previous)
        handle_at(process, member->previous)->next = member->next;
    else if (member->next)
        first->value = member->next;
    else
        map_remove(&process->first_members, first);
}

rec_ref table_add(const struct site *site, const struct slot *slot, const struct effect *effect,
                  struct birth birth)
{
    struct thread *thread = site->thread;
    return table_add_to(
        thread, slot, writer_stopped(&thread->process->writer) ? 0 : tally_find(site, effect, birth), birth);
}

rec_ref table_add_to(struct thread *thread, const struct slot *slot, rec_ref tally, struct birth birth)
{
    struct process *process = thread->process;
    if (slot_tombstone(slot))
        slot->tombstone->state = TOMBSTONE_REUSED;
    rec_ref ref = tally ? free_list_take(thread) : 0;
    if (unlikely(!ref))
        return 0;
    rec_ref shadowed = slot->entry->value;
    if (unlikely(!map_put_at(&slot->shard->handles, slot->entry,
                             (struct map_entry){slot->value, slot->type, ref}))) {
        writer_stop(&process->writer, ENOMEM);
        return 0;
    }
    struct rec_handle *handle = handle_at(process, ref);
    handle->tally = tally;
    handle->value = slot->value;
    handle->bytes = birth.bytes;
    handle->born = thread->clock;
    handle->thread = thread->record->serial;
    handle->references = 1;
    handle->owner = 0;
    handle->ended_by = 0;
    handle->shadowed = shadowed;
    handle->scope = birth.scope;
    handle->kept = handle->served = false;
    handle->pending = 0;
    if (unlikely(birth.pool))
        join_pool(process, ref, birth.pool);
    tally_add(thread, record_at(process, tally), birth.bytes);
    store_release(&handle->generation, handle->generation + 1);
    return ref;
}

void table_mark_dead(const struct slot *slot, const struct rec_handle *handle, rec_ref released_by,
                     enum tombstone_state state)
{
    struct tombstone *tombstone = slot->tombstone;
    bool known = slot_tombstone(slot);
    tombstone->earlier_tally = known ? tombstone->tally : 0;
    tombstone->earlier_released_by = known ? tombstone->released_by : 0;
    tombstone->value = slot->value;
    tombstone->type = slot->type;
    tombstone->tally = handle->tally;
    tombstone->released_by = released_by;
    tombstone->torn_down_by = handle->ended_by;
    bool kept = handle->kept || type_at(slot->type)->flags & TYPE_LINGERS;
    tombstone->state = (uint8_t)(state == TOMBSTONE_DEAD && kept ? TOMBSTONE_KEPT : state);
}

void table_remove(const struct site *site, const struct slot *slot, rec_ref ref, enum tombstone_state state)
{
    struct process *process = site->thread->process;
    struct rec_handle *handle = handle_at(process, ref);
    rec_ref *link = &slot->entry->value;
    while (*link != ref)
        link = &handle_at(process, *link)->shadowed;
    if (link == &slot->entry->value && !handle->shadowed)
        map_remove(&slot->shard->handles, slot->entry);
    else
        *link = handle->shadowed;
    store_release(&handle->generation, handle->generation + 1);
    if (state != TOMBSTONE_REUSED)
        table_mark_dead(slot, handle, site->stack, state);
    if (handle->first_reference)
        references_drop(process, slot->shard, ref);
}

void table_bury(const struct site *site, rec_ref ref)
{
    struct thread *thread = site->thread;
    struct rec_handle *handle = handle_at(thread->process, ref);
    struct rec_tally *tally = tally_of(thread->process, handle);
    tally_remove(thread, tally, handle->bytes);
    if (unlikely(handle->owner))
        leave_pool(thread->process, handle);
    if (unlikely(type_at(tally->type_id)->flags & TYPE_OWNS))
        table_end_members(site, ref);
    free_list_return(thread, handle, ref);
}

/* The depth is that of the types: each is declared before those that it owns. */
APART void table_end_members(const struct site *site, rec_ref pool)
{
    struct process *process = site->thread->process;
    for (rec_ref ref; (ref = map_get(&process->first_members, pool, 0));) {
        const struct rec_handle *member = handle_at(process, ref);
        struct slot slot = slot_lock(process, member->value, tally_of(process, member)->type_id);
        table_remove(site, &slot, ref, TOMBSTONE_DEAD);
        slot_unlock(&slot);
        table_bury(site, ref);
    }
}
