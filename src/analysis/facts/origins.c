#include "analysis/facts/origins.h"

#include "analysis/facts/keepers.h"
#include "analysis/stacks/wrappers.h"

#include <string.h>

struct gathering {
    struct examination *examination;
    struct recording *recording;
    source_list sources;
    struct map sources_by_key;
    struct map sources_by_tally;
    struct map ended_threads; /* serial, source */
    struct map sizes;         /* bytes, source */
    struct ownership ownership;
};

static void add_tally(struct gathering *gathering, rec_ref ref, const struct rec_tally *tally)
{
    struct examination *examination = gathering->examination;
    /* A compiler may copy a loop's body, so stacks that could be reported are told apart by their lines. */
    bool matters = tally->live || tally->at_exit.live || MAX(tally->rises, tally->byte_rises) >= ROUNDS_LEAST;
    const struct stack *lines = matters ? examination_stack(examination, tally->stack) : NULL;
    uint64_t key = hash_mix(hash_mix(0, lines ? (uintptr_t)lines : tally->stack), tally->type);
    uint16_t flags = tally->flags & ~REC_TALLY_EXITED;
    size_t number = map_get(&gathering->sources_by_key, key, flags);
    if (!number) {
        struct source source = {
            .stack = tally->stack,
            .flags = flags,
            .api = examination_text(examination, tally->api),
            .type = examination_text(examination, tally->type),
            .releaser = examination_text(examination, tally->releaser),
        };
        if (!source.api || !source.type)
            return;
        *vec_add(&gathering->sources) = source;
        number = gathering->sources.count;
        map_set(&gathering->sources_by_key, key, flags, number);
        if (!(tally->flags & (REC_TALLY_NESTED | REC_TALLY_OBJECT)))
            authorship_learn(&examination->authorship, tally->stack);
    }
    series_add(&gathering->sources.items[number - 1].tallies, tally);
    map_set(&gathering->sources_by_tally, ref, 0, number);
}

static bool is_device_memory(const struct source *source)
{
    return strcmp(source->type, "device_memory") == 0;
}

static void settle_authors(struct gathering *gathering)
{
    struct authorship *authorship = &gathering->examination->authorship;
    bool sees_into_pool = false;
    vec_each (source, &gathering->sources)
        sees_into_pool |= source->flags & REC_TALLY_TRUSTED && is_device_memory(source);
    vec_each (source, &gathering->sources) {
        if (source->flags & REC_TALLY_TRUSTED)
            source->author = BY_PROGRAM;
        else if (source->flags & REC_TALLY_OBJECT)
            source->author =
                authorship_of_message(authorship, source->stack, !(source->flags & REC_TALLY_FACTORY));
        else
            source->author = authorship_of(authorship, source->stack, source->flags & REC_TALLY_NESTED);
        source->called_by_program = source->author == BY_PROGRAM;
        bool is_segment = sees_into_pool && !(source->flags & REC_TALLY_TRUSTED) &&
                          wrappers_list("segment", source->type) &&
                          authorship_is_pools(authorship, source->stack);
        if (is_segment || source->flags & REC_TALLY_CACHE)
            source->author = BY_LIBRARY;
    }
}

static void note_label(struct gathering *gathering, struct source *source, const struct rec_handle *handle)
{
    struct stacks *stacks = gathering->examination->inquest->stacks;
    struct rec_label label;
    if (!recording_label(gathering->recording, handle, &label))
        return;
    if (!source->purposes.more && !same_text(source->purposes.items[0], label.purpose))
        labels_add(&source->purposes, stacks_keep(stacks, label.purpose, strlen(label.purpose)));
    if (!source->keys.more && *label.key)
        labels_add(&source->keys, stacks_keep(stacks, label.key, strlen(label.key)));
}

static bool is_new(struct map *seen, uint64_t value, size_t source_number)
{
    bool known = map_get(seen, value, (uint32_t)source_number);
    if (!known)
        map_set(seen, value, (uint32_t)source_number, true);
    return !known;
}

static void note_thread(struct gathering *gathering, size_t number, const struct rec_handle *handle)
{
    struct source *source = &gathering->sources.items[number - 1];
    if (!crowd_has_left(&gathering->examination->crowd, handle))
        return;
    source->orphans++;
    source->ended_threads += is_new(&gathering->ended_threads, handle->thread, number);
}

static void add_handle(struct gathering *gathering, const struct rec_handle *handle)
{
    size_t number = map_get(&gathering->sources_by_tally, handle->tally, 0);
    if (!number) {
        gathering->recording->damaged |= !gathering->recording->unsettled;
        return;
    }
    struct source *source = &gathering->sources.items[number - 1];
    struct rec_handle pool;
    /* The program may have retained an object that a framework made. */
    bool is_object = source->flags & REC_TALLY_OBJECT;
    if (source->author == BY_LIBRARY && !(is_object && handle->first_reference))
        return;
    if (handle->owner && !source->pool && recording_live_handle(gathering->recording, handle->owner, &pool))
        source->pool = map_get(&gathering->sources_by_tally, pool.tally, 0);
    if (handle->label)
        note_label(gathering, source, handle);
    note_thread(gathering, number, handle);
    source->sizes += is_new(&gathering->sizes, handle->bytes, number);
    if (handle->first_reference || is_object) {
        ownership_add(&gathering->ownership, gathering->recording, number - 1, handle);
    } else {
        source->kept[KEPT_BY_PROGRAM].count++;
        source->kept[KEPT_BY_PROGRAM].bytes += handle->bytes;
    }
}

source_list sources_gather(struct examination *examination)
{
    struct recording *recording = examination->recording;
    struct gathering gathering = {.examination = examination, .recording = recording};
    struct rec_tally tally;
    struct rec_handle handle;
    for (rec_ref ref = 0; (ref = recording_next(recording, REC_TALLY, ref));)
        if (recording_tally(recording, ref, &tally))
            add_tally(&gathering, ref, &tally);
    settle_authors(&gathering);
    for (rec_ref ref = 0; (ref = recording_next(recording, REC_HANDLE, ref));)
        if (recording_live_handle(recording, ref, &handle))
            add_handle(&gathering, &handle);
    ownership_settle(&gathering.ownership, examination, &gathering.sources);

    map_clear(&gathering.sources_by_key);
    map_clear(&gathering.sources_by_tally);
    map_clear(&gathering.ended_threads);
    map_clear(&gathering.sizes);
    return gathering.sources;
}

void sources_free(source_list *sources)
{
    vec_each (source, sources) {
        free(source->tallies.items);
        free(source->retains.items);
    }
    free(sources->items);
}
