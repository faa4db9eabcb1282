#include "agent/handles/containers.h"

#include "agent/handles/misuse.h"
#include "agent/handles/references.h"
#include "agent/handles/table.h"

APART void container_add(const struct site *site, rec_ref container, uint16_t member_type, uint64_t member)
{
    struct process *process = site->thread->process;
    struct rec_reference entry = {.member_value = member, .flags = REC_REFERENCE_MEMBER};
    struct slot slot = slot_lock(process, member, member_type);
    entry.member = slot.entry->value;
    if (entry.member) {
        entry.member_generation = handle_at(process, entry.member)->generation;
        entry.member_tally = handle_at(process, entry.member)->tally;
    }
    slot_unlock(&slot);
    if (!entry.member ||
        ((struct rec_tally *)record_at(process, entry.member_tally))->flags & REC_TALLY_ARENA)
        return;

    struct rec_handle *list = handle_at(process, container);
    slot = slot_lock(process, list->value, tally_of(process, list)->type_id);
    rec_ref ref = references_take(process, slot.shard);
    if (ref) {
        entry.next = list->first_reference;
        *(struct rec_reference *)record_at(process, ref) = entry;
        store_release(&list->first_reference, ref);
    } else {
        /* Its end will go unseen, so its stack must not be left to look as if it leaked. */
        __atomic_or_fetch(&((struct rec_tally *)record_at(process, entry.member_tally))->flags,
                          REC_TALLY_ARENA, __ATOMIC_RELAXED);
    }
    slot_unlock(&slot);
}

APART rec_ref container_detach(struct process *process, rec_ref container)
{
    /* They were added first, so any retains and releases come before them. */
    rec_ref *link = &handle_at(process, container)->first_reference;
    for (struct rec_reference *entry;
         *link && !((entry = record_at(process, *link))->flags & REC_REFERENCE_MEMBER);)
        link = &entry->next;
    rec_ref members = *link;
    *link = 0;
    return members;
}

static void end_member(struct site *site, const struct rec_reference *entry)
{
    struct process *process = site->thread->process;
    const struct rec_tally *tally = record_at(process, entry->member_tally);
    struct slot slot = slot_lock(process, entry->member_value, tally->type_id);
    struct tombstone tombstone = slot_tombstone(&slot) ? *slot.tombstone : (struct tombstone){0};
    bool lives = load_acquire(&handle_at(process, entry->member)->generation) == entry->member_generation;
    if (lives)
        table_remove(site, &slot, entry->member, TOMBSTONE_DEAD);
    slot_unlock(&slot);
    if (lives) {
        table_bury(site, entry->member);
        return;
    }
    rec_ref released = tombstone.tally == entry->member_tally           ? tombstone.released_by
                       : tombstone.earlier_tally == entry->member_tally ? tombstone.earlier_released_by
                                                                        : 0;
    misuse_note(site, &(struct misuse){.kind = REC_MEMBER_RELEASED,
                                       .tally = entry->member_tally,
                                       .life = {tally->stack, released, 0}});
}

APART void container_end(struct site *site, rec_ref members, struct shard *shard)
{
    struct process *process = site->thread->process;
    for (rec_ref ref = members, next; ref; ref = next) {
        struct rec_reference *entry = record_at(process, ref);
        next = entry->next;
        end_member(site, entry);
        lock_take(&shard->lock);
        entry->next = shard->free_references;
        shard->free_references = ref;
        lock_drop(&shard->lock);
    }
}
