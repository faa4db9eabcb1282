#include "analysis/sources.h"

#include "analysis/growth.h"
#include "analysis/pairing.h"

/* Bounds the pairing, whose work is the product of the two lists, and a damaged list that loops. */
enum { REFERENCES_MAX = 2048 };

/* Handles with the same retains and releases, which are paired once for all. */
struct pattern {
    size_t source;
    VEC(struct rec_reference) references;
    uint64_t count;
    uint64_t bytes;
};

struct gathering {
    struct recording *recording;
    struct stacks *stacks;
    struct authorship *authorship;
    source_list sources;
    struct map sources_by_key;
    struct map sources_by_tally;
    VEC(struct pattern) patterns;
    struct map patterns_by_hash;
};

static void add_tally(struct gathering *gathering, rec_ref ref, const struct rec_tally *tally)
{
    struct recording *recording = gathering->recording;
    /* A compiler may copy a loop's body, so stacks that could be reported are told apart by their lines. */
    bool matters = tally->live || tally->rises >= GROWTH_LEAST;
    const struct stack *lines = matters ? stacks_get(gathering->stacks, recording, tally->stack) : NULL;
    uint64_t key = hash_mix(hash_mix(0, lines ? (uintptr_t)lines : tally->stack), tally->type);
    size_t number = map_get(&gathering->sources_by_key, key, tally->flags);
    if (!number) {
        struct source source = {
            .stack = tally->stack,
            .flags = tally->flags,
            .api = recording_text(recording, tally->api, NULL),
            .type = recording_text(recording, tally->type, NULL),
            .releaser = recording_text(recording, tally->releaser, NULL),
        };
        if (!source.api || !source.type)
            return;
        *vec_add(&gathering->sources) = source;
        number = gathering->sources.count;
        map_set(&gathering->sources_by_key, key, tally->flags, number);
        if (!(tally->flags & REC_TALLY_NESTED))
            authorship_learn(gathering->authorship, tally->stack);
    }
    *vec_add(&gathering->sources.items[number - 1].tallies) = *tally;
    map_set(&gathering->sources_by_tally, ref, 0, number);
}

static void add_to_pattern(struct gathering *gathering, size_t source, const struct rec_handle *handle)
{
    static struct rec_reference references[REFERENCES_MAX];
    size_t count = 0;
    uint64_t hash = 0;
    const struct rec_reference *reference;
    for (rec_ref ref = handle->first_reference;
         count < REFERENCES_MAX && (reference = recording_reference(gathering->recording, ref));
         ref = reference->next) {
        /* A container's members come last. */
        if (reference->flags & REC_REFERENCE_MEMBER)
            break;
        references[count++] = *reference;
        hash =
            hash_mix(hash_mix(hash, (uint64_t)reference->stack << 32 | reference->flags), reference->count);
    }
    size_t number = map_get(&gathering->patterns_by_hash, hash, (uint32_t)source);
    if (!number) {
        struct pattern *pattern = vec_add(&gathering->patterns);
        pattern->source = source;
        /* In the order in which they first happened. Part of a list would pair wrongly. */
        for (bool whole = count < REFERENCES_MAX; whole && count;)
            *vec_add(&pattern->references) = references[--count];
        number = gathering->patterns.count;
        map_set(&gathering->patterns_by_hash, hash, (uint32_t)source, number);
    }
    gathering->patterns.items[number - 1].count++;
    gathering->patterns.items[number - 1].bytes += handle->bytes;
}

static void add_handle(struct gathering *gathering, const struct rec_handle *handle)
{
    size_t number = map_get(&gathering->sources_by_tally, handle->tally, 0);
    if (!number) {
        gathering->recording->damaged |= !gathering->recording->running;
        return;
    }
    struct source *source = &gathering->sources.items[number - 1];
    struct rec_handle pool;
    if (source->author == BY_LIBRARY)
        return;
    if (handle->owner && !source->pool && recording_live_handle(gathering->recording, handle->owner, &pool))
        source->pool = map_get(&gathering->sources_by_tally, pool.tally, 0);
    if (handle->first_reference) {
        add_to_pattern(gathering, number - 1, handle);
    } else {
        source->held++;
        source->bytes += handle->bytes;
    }
}

static void settle_pattern(struct gathering *gathering, const struct pattern *pattern)
{
    struct source *source = &gathering->sources.items[pattern->source];
    reference_list taken = {0};
    reference_list released = {0};
    const struct stack *created = stacks_get(gathering->stacks, gathering->recording, source->stack);
    *vec_add(&taken) = (struct reference){.stack = created, .count = 1, .by_program = true};
    vec_each (stored, &pattern->references) {
        reference_list *list = stored->flags & REC_REFERENCE_RELEASE ? &released : &taken;
        *vec_add(list) = (struct reference){
            .stack = stacks_get(gathering->stacks, gathering->recording, stored->stack),
            .count = stored->count,
            .by_program = authorship_of(gathering->authorship, stored->stack,
                                        stored->flags & REC_REFERENCE_NESTED) != BY_LIBRARY,
        };
    }
    pair_references(&taken, &released);

    bool held = false;
    vec_each (reference, &taken) {
        held |= reference->by_program && reference->unmatched;
        if (reference != taken.items && reference->by_program && reference->stack &&
            (reference->unmatched || reference->uncertain))
            *vec_add(&source->retains) =
                (struct related_stack){ROLE_RETAIN, reference->stack, reference->unmatched * pattern->count,
                                       reference->uncertain, false};
    }
    if (held) {
        source->held += pattern->count;
        source->bytes += pattern->bytes;
        source->only_retained += taken.items[0].unmatched ? 0 : pattern->count;
    } else {
        source->left_to_library += pattern->count;
    }
    free(taken.items);
    free(released.items);
}

source_list sources_gather(struct authorship *authorship, struct stacks *stacks)
{
    struct recording *recording = authorship->recording;
    struct gathering gathering = {.recording = recording, .stacks = stacks, .authorship = authorship};
    struct rec_tally tally;
    struct rec_handle handle;
    for (rec_ref ref = 0; (ref = recording_next(recording, REC_TALLY, ref));)
        if (recording_tally(recording, ref, &tally))
            add_tally(&gathering, ref, &tally);
    vec_each (source, &gathering.sources)
        source->author = authorship_of(authorship, source->stack, source->flags & REC_TALLY_NESTED);
    for (rec_ref ref = 0; (ref = recording_next(recording, REC_HANDLE, ref));)
        if (recording_live_handle(recording, ref, &handle))
            add_handle(&gathering, &handle);
    vec_each (pattern, &gathering.patterns) {
        settle_pattern(&gathering, pattern);
        free(pattern->references.items);
    }

    free(gathering.patterns.items);
    map_clear(&gathering.patterns_by_hash);
    map_clear(&gathering.sources_by_key);
    map_clear(&gathering.sources_by_tally);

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
