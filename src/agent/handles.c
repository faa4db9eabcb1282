#include "agent/handles.h"

#include "agent/graveyard.h"
#include "agent/references.h"

#include <errno.h>

/* How many handles of one value a release chooses among. */
enum { CANDIDATES_MAX = 16 };

static const struct handle_type *type_at(uint16_t type)
{
    return &rules_types(agent_link.rules)[type];
}

static struct rec_tally *tally_of(const struct process *process, const struct rec_handle *handle)
{
    return record_at(process, handle->tally);
}

static struct shard *lock_shard(struct process *process, uint64_t value, uint16_t type)
{
    struct shard *shard = &process->shards[(map_hash(value, type) >> 56) % SHARDS];
    lock_take(&shard->lock);
    return shard;
}

/* A pool and its members lie in different shards, so one more lock guards the lists between them. */
static bool has_family(uint16_t type)
{
    return type_at(type)->flags & (TYPE_OWNS | TYPE_OWNED);
}

static void lock_family(struct process *process, uint16_t type)
{
    if (unlikely(has_family(type)))
        lock_take(&process->families_lock);
}

static void unlock_family(struct process *process, uint16_t type)
{
    if (unlikely(has_family(type)))
        lock_drop(&process->families_lock);
}

static APART rec_ref find_pool(struct process *process, uint64_t value, uint16_t type)
{
    struct shard *shard = lock_shard(process, value, type);
    rec_ref pool = map_get(&shard->handles, value, type);
    lock_drop(&shard->lock);
    return pool;
}

static rec_ref find_owner(struct process *process, uint16_t member_type, uint64_t owner)
{
    const struct handle_type *type = type_at(member_type);
    return owner && type->flags & TYPE_OWNED ? find_pool(process, owner, type->owner) : 0;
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

/* Takes a handle out of its shard, which is locked. `bury` must follow once it is not. */
static inline void unlist(struct process *process, struct shard *shard, struct map_entry *entry, rec_ref ref)
{
    struct rec_handle *handle = handle_at(process, ref);
    rec_ref *link = &entry->value;
    while (*link != ref)
        link = &handle_at(process, *link)->shadowed;
    if (link == &entry->value && !handle->shadowed)
        map_remove(&shard->handles, entry);
    else
        *link = handle->shadowed;
    store_release(&handle->generation, handle->generation + 1);
    if (handle->first_reference)
        references_drop(process, shard, ref);
}

static APART void end_members(const struct site *site, rec_ref pool);

static inline void bury(const struct site *site, rec_ref ref)
{
    struct thread *thread = site->thread;
    struct rec_handle *handle = handle_at(thread->process, ref);
    struct rec_tally *tally = tally_of(thread->process, handle);
    handle->released_by = site->stack;
    tally_remove(tally, thread_clock(thread), handle->bytes);
    if (unlikely(handle->owner))
        leave_pool(thread->process, handle);
    if (unlikely(type_at(tally->type_id)->flags & TYPE_OWNS))
        end_members(site, ref);
    graveyard_bury(thread, ref);
}

/* The depth is that of the types: each is declared before those that it owns. */
static void end_members(const struct site *site, rec_ref pool)
{
    struct process *process = site->thread->process;
    for (rec_ref ref; (ref = map_get(&process->first_members, pool, 0));) {
        const struct rec_handle *member = handle_at(process, ref);
        uint16_t type = tally_of(process, member)->type_id;
        struct shard *shard = lock_shard(process, member->value, type);
        unlist(process, shard, map_find(&shard->handles, member->value, type), ref);
        lock_drop(&shard->lock);
        bury(site, ref);
    }
}

/* A new handle has the value of a live one. Returns that one if it must go. */
static COLD rec_ref displace(struct process *process, struct shard *shard, struct map_entry *entry,
                             const struct site *site)
{
    rec_ref ref = entry->value;
    const struct rec_handle *old = handle_at(process, ref);
    const struct rec_tally *tally = tally_of(process, old);
    /* An inner call made this very handle, and its caller now hands it out. */
    bool forwarded = old->thread == site->thread->record->serial && tally->flags & REC_TALLY_NESTED &&
                     old->born >= site->entered;
    if (!forwarded && type_at(tally->type_id)->flags & TYPE_REPEATS)
        return 0;
    if (forwarded)
        fetch_add(&tally_of(process, old)->forwarded, 1);
    else if (!(tally->flags & (REC_TALLY_NESTED | REC_TALLY_BORROWED)))
        fetch_add(&process->writer.header->unseen_releases, 1);
    unlist(process, shard, entry, ref);
    return ref;
}

/* Adds a handle to its shard, which is locked, at the entry that map_find gave. */
static inline void list(const struct site *site, struct shard *shard, struct map_entry *entry,
                        const struct effect *effect, uint64_t value, uint64_t bytes, rec_ref pool)
{
    struct thread *thread = site->thread;
    struct process *process = thread->process;
    rec_ref tally = writer_stopped(&process->writer) ? 0 : tally_find(site, effect);
    rec_ref ref = tally ? graveyard_take(thread) : 0;
    if (unlikely(!ref))
        return;
    struct rec_handle *handle = handle_at(process, ref);
    rec_ref shadowed = entry->value;
    if (unlikely(!map_put_at(&shard->handles, entry, (struct map_entry){value, effect->type, ref}))) {
        writer_stop(&process->writer, ENOMEM);
        return;
    }
    handle->tally = tally;
    handle->value = value;
    handle->bytes = bytes;
    handle->born = thread_clock(thread);
    handle->thread = thread->record->serial;
    handle->references = 1;
    handle->owner = 0;
    handle->released_by = 0;
    handle->shadowed = shadowed;
    if (unlikely(pool))
        join_pool(process, ref, pool);
    tally_add(record_at(process, tally), handle->born, bytes);
    store_release(&handle->generation, handle->generation + 1);
}

void handle_create(const struct site *site, const struct effect *effect, uint64_t value, uint64_t bytes,
                   uint64_t owner)
{
    struct process *process = site->thread->process;
    lock_family(process, effect->type);
    rec_ref pool = find_owner(process, effect->type, owner);
    /* The end of a pool that was not seen created would not be seen to end its members. */
    if (pool || !(type_at(effect->type)->flags & TYPE_OWNED)) {
        struct shard *shard = lock_shard(process, value, effect->type);
        struct map_entry *entry = map_find(&shard->handles, value, effect->type);
        rec_ref displaced = unlikely(entry->value) ? displace(process, shard, entry, site) : 0;
        if (unlikely(displaced))
            entry = map_find(&shard->handles, value, effect->type);
        list(site, shard, entry, effect, value, bytes, pool);
        lock_drop(&shard->lock);
        if (unlikely(displaced))
            bury(site, displaced);
    }
    unlock_family(process, effect->type);
}

APART void handle_retain(const struct site *site, const struct effect *effect, uint64_t value)
{
    struct process *process = site->thread->process;
    struct shard *shard = lock_shard(process, value, effect->type);
    struct map_entry *entry = map_find(&shard->handles, value, effect->type);
    rec_ref ref = entry->value;
    if (ref) {
        uint32_t *references = &handle_at(process, ref)->references;
        *references += *references < UINT32_MAX;
        references_count(shard, ref, site, false);
    } else if (!(type_at(effect->type)->flags & (TYPE_PERMANENT | TYPE_OWNED))) {
        /* From a getter, a callback or the parent process. This reference is still the program's to drop. */
        list(site, shard, entry, effect, value, 0, 0);
    }
    lock_drop(&shard->lock);
}

static unsigned shared_outer_frames(const struct process *process, rec_ref one, rec_ref other)
{
    if (!one || !other)
        return 0;
    const struct rec_stack *a = record_at(process, one);
    const struct rec_stack *b = record_at(process, other);
    unsigned shared = 0;
    while (shared < MIN(a->frame_count, b->frame_count) &&
           memcmp(&a->frames[a->frame_count - 1 - shared], &b->frames[b->frame_count - 1 - shared],
                  sizeof *a->frames) == 0)
        shared++;
    return shared;
}

/* Of several handles with one value: one in the right pool, then the nearest by stack, then the latest. */
static COLD rec_ref choose(const struct process *process, rec_ref ref, const struct site *site, rec_ref pool)
{
    rec_ref best = 0;
    unsigned best_score = 0;
    for (int i = 0; ref && i < CANDIDATES_MAX; i++) {
        const struct rec_handle *handle = handle_at(process, ref);
        unsigned score = 1 + shared_outer_frames(process, tally_of(process, handle)->stack, site->stack) +
                         (handle->owner == pool ? REC_FRAMES_MAX + 1 : 0);
        if (score > best_score) {
            best = ref;
            best_score = score;
        }
        ref = handle->shadowed;
    }
    return best;
}

void handle_release(const struct site *site, const struct effect *effect, uint64_t value, uint64_t owner)
{
    struct process *process = site->thread->process;
    lock_family(process, effect->type);
    rec_ref pool = find_owner(process, effect->type, owner);
    struct shard *shard = lock_shard(process, value, effect->type);
    struct map_entry *entry = map_find(&shard->handles, value, effect->type);
    rec_ref ref = entry->value;
    if (ref && unlikely(handle_at(process, ref)->shadowed))
        ref = choose(process, ref, site, pool);
    bool dies = ref && --handle_at(process, ref)->references == 0;
    if (dies)
        unlist(process, shard, entry, ref);
    else if (ref)
        references_count(shard, ref, site, true);
    lock_drop(&shard->lock);
    if (dies)
        bury(site, ref);
    unlock_family(process, effect->type);
}

void handle_empty(const struct site *site, const struct effect *effect, uint64_t value)
{
    struct process *process = site->thread->process;
    lock_family(process, effect->type);
    rec_ref pool = find_pool(process, value, effect->type);
    if (pool)
        end_members(site, pool);
    unlock_family(process, effect->type);
}
