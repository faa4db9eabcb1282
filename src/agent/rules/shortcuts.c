#include "agent/rules/shortcuts.h"

#include "agent/handles/ending.h"
#include "agent/handles/scopes.h"
#include "agent/rules/relations.h"

bool shortcut_uses(struct thread *thread, struct call *call, const struct rule *rule)
{
    const struct shortcut *shortcut = &rule->shortcut;
    for (unsigned i = 0; i < shortcut->use_count; i++)
        if (unlikely(table_may_be_dead(thread->process, *call_word(call, shortcut->uses[i]),
                                       shortcut->use_types[i])))
            return false;
    return true;
}

/* Returns whether the thread remembers each need of the call with this stamp. With `remembers`, it does from
 * now on. */
static INLINE bool recall_needs(struct thread *thread, struct call *call, const struct shortcut *shortcut,
                                uint64_t stamp, bool remembers)
{
    uint64_t holder = hash_mix(shortcut->holder.type, *call_word(call, shortcut->holder.word));
    for (const struct shortcut_handles *need = shortcut->needs; need < shortcut->needs + shortcut->need_count;
         need++) {
        const uint64_t *keys = call_word(call, need->word);
        uint32_t count = need->count ? (uint32_t)*call_word(call, need->count) : 1;
        keys = need->count ? (const uint64_t *)*keys : keys;
        for (uint32_t i = 0; keys && i < count; i++) {
            struct recent_need wanted = {(holder + ((uint64_t)need->type << 48)) ^ keys[i], stamp};
            struct recent_need *recent = &thread->recent_needs[recent_place(wanted.pair)];
            if (remembers)
                *recent = wanted;
            else if (recent->pair != wanted.pair || recent->stamp != stamp)
                return false;
        }
    }
    return true;
}

void shortcut_relations(struct thread *thread, struct call *call, const struct rule *rule)
{
    const struct shortcut *shortcut = &rule->shortcut;
    uint64_t stamp = load_relaxed(&thread->process->untied);
    if (shortcut->need_count && recall_needs(thread, call, shortcut, stamp, false))
        return;
    if (relations_before(call, rule) && shortcut->need_count)
        recall_needs(thread, call, shortcut, stamp, true);
}

static inline uint64_t key_in(struct call *call, const struct shortcut *shortcut)
{
    uint64_t key = *call_word(call, shortcut->handle);
    return shortcut->is_indirect && key ? *(const uint64_t *)key : key;
}

static inline uint32_t scope_on(struct thread *thread, struct call *call, const struct rule *rule)
{
    return scope_of(thread->process, rule->realm, *call_word(call, rule->shortcut.host));
}

bool shortcut_release(struct thread *thread, struct call *call, const struct rule *rule)
{
    struct process *process = thread->process;
    uint64_t key = key_in(call, &rule->shortcut);
    if (unlikely(!key || !call->located))
        return false;
    uint32_t scope = scope_on(thread, call, rule);

    struct slot slot = slot_lock(process, key, rule->shortcut.type);
    rec_ref ref = slot.entry->value;
    struct rec_handle *handle = likely(ref) ? handle_at(process, ref) : NULL;
    struct rec_tally *tally = likely(handle) ? tally_of(process, handle) : NULL;
    if (unlikely(!handle ||
                 handle->shadowed | handle->ended_by | handle->first_reference | (handle->references - 1) |
                     handle->ties | handle->plan ||
                 (scope && scope != handle->scope) ||
                 tally->flags & (REC_TALLY_ARENA | REC_TALLY_BORROWED))) {
        slot_unlock(&slot);
        return false;
    }
    call->released_key = thread->open_calls[0].first_key = key;
    thread->open_calls[0].effect = &agent_link.effects[rule->shortcut.effect];
    call->released_tally = handle->tally;
    call->released_scope = handle->scope;
    handle_end(&(struct site){call, thread, true, false, call->located}, &slot, ref, ENDING_RELEASE);
    return true;
}

static COLD bool remember_tally(struct call *call, const struct rule *rule, struct memo_entry *known)
{
    struct site site = {call, call->thread, true, false, known->stack};
    known->tally = tally_find(&site, &agent_link.effects[rule->shortcut.effect], (struct birth){0});
    return known->tally != 0;
}

static APART uint32_t current_scope(struct call *call)
{
    struct site site = site_of(call);
    return scope_current(&site);
}

bool shortcut_create(struct thread *thread, struct call *call, const struct rule *rule)
{
    const struct shortcut *shortcut = &rule->shortcut;
    struct process *process = thread->process;
    uint64_t key = key_in(call, shortcut);
    if (!key)
        return true;
    /* A call inside this one may have given the entry to another stack. */
    struct memo_entry *known = call->recalled;
    if (unlikely(!known || known->stack != call->located || thread->cache_depth ||
                 load_relaxed(&thread->header->stop_error) ||
                 (!known->tally && !remember_tally(call, rule, known))))
        return false;
    if (unlikely(call_value(call, rule->overlay) & rule->overlay_bits))
        return false;
    struct birth birth = {
        .bytes = rule->size.place ? call_value(call, rule->size)
                                  : (uint64_t)MAX(thread->open_calls[0].inner_bytes, 0),
        .scope = scope_on(thread, call, rule),
    };
    if (shortcut->is_scoped && !birth.scope)
        birth.scope = current_scope(call);

    struct slot slot = slot_lock(process, key, shortcut->type);
    bool is_fresh = !slot.entry->value;
    if (likely(is_fresh))
        table_add_to(thread, &slot, known->tally, birth);
    slot_unlock(&slot);
    return is_fresh;
}
