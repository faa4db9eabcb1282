#include "analysis/leaks.h"

#include "analysis/findings.h"
#include "analysis/growth.h"
#include "analysis/sources.h"
#include "analysis/wrappers.h"

/* Below this, making a batch and then freeing it is ordinary and no growth worth a note. */
enum { NOTEWORTHY = 16 };

struct judgement {
    const struct stack *stack; /* NULL if there is nothing to report */
    uint64_t growth;
    bool growing; /* and those handles are still held */
};

struct inquiry {
    struct verdict *verdict;
    struct recording *recording;
    const struct process_summary *process;
    uint64_t end;
    source_list sources;
    struct judgement *judgements; /* by source */
};

static struct judgement judge(struct inquiry *inquiry, const struct source *source)
{
    struct judgement judgement = {0};
    if (source->author == BY_LIBRARY || source->flags & REC_TALLY_ARENA)
        return judgement;
    judgement.growth = growth_of(&source->tallies, inquiry->end);
    /* A stack may fill a cache that is freed in the end, and leak a few handles besides. */
    uint64_t live = 0;
    vec_each (tally, &source->tallies)
        live += tally->live;
    judgement.growing =
        judgement.growth && live >= source->left_to_library + MAX(GROWTH_LEAST, judgement.growth / 4);
    /* Where the library may have made them for itself, only growth shows a fault. */
    if (source->author == BY_PROGRAM ? source->held || judgement.growth : judgement.growing)
        judgement.stack = stacks_get(inquiry->verdict->stacks, inquiry->recording, source->stack);
    if (judgement.stack && wrappers_is_private(judgement.stack, source->type))
        judgement.stack = NULL;
    return judgement;
}

struct sparse_source {
    uint64_t site;
    size_t index;
};

static int by_site(const void *a, const void *b)
{
    return ORDER(((const struct sparse_source *)a)->site, ((const struct sparse_source *)b)->site);
}

static void judge_together(struct inquiry *inquiry, const struct sparse_source *first,
                           const struct sparse_source *end)
{
    series tallies = {0};
    uint64_t held = 0;
    for (const struct sparse_source *sparse = first; sparse < end; sparse++) {
        const struct source *source = &inquiry->sources.items[sparse->index];
        held += source->held;
        vec_each (tally, &source->tallies)
            *vec_add(&tallies) = *tally;
    }
    if (held >= NOTEWORTHY && growth_of(&tallies, inquiry->end))
        for (const struct sparse_source *sparse = first; sparse < end; sparse++)
            inquiry->judgements[sparse->index].growing = true;
    free(tallies.items);
}

/* Recursion or an interpreter can spread one leak over stacks that each have too few handles to judge. */
static void judge_sparse_sites(struct inquiry *inquiry)
{
    VEC(struct sparse_source) sparse = {0};
    for (size_t i = 0; i < inquiry->sources.count; i++) {
        const struct source *source = &inquiry->sources.items[i];
        const struct stack *stack = inquiry->judgements[i].stack;
        if (stack && source->held && source->held < GROWTH_LEAST)
            *vec_add(&sparse) =
                (struct sparse_source){hash_text(frame_key(stack_site(stack)), source->type), i};
    }
    vec_sort(&sparse, by_site);
    for (size_t first = 0, end = 0; first < sparse.count; first = end) {
        while (end < sparse.count && sparse.items[end].site == sparse.items[first].site)
            end++;
        judge_together(inquiry, &sparse.items[first], &sparse.items[end]);
    }
    free(sparse.items);
}

static struct finding *report(struct inquiry *inquiry, size_t index, struct finding like, uint64_t count,
                              uint64_t bytes)
{
    const struct source *source = &inquiry->sources.items[index];
    like.api = source->api;
    like.type = source->type;
    like.releaser = source->releaser;
    like.optional = source->flags & REC_TALLY_OPTIONAL;
    like.borrowed = source->flags & REC_TALLY_BORROWED;
    like.container = source->flags & REC_TALLY_CONTAINER;
    like.pooled = source->pool != 0;
    struct finding *finding = findings_count(inquiry->verdict, &like, inquiry->judgements[index].stack,
                                             inquiry->process->pid, count);
    finding->bytes += bytes;

    struct level history[HISTORY_POINTS];
    series_sample(&source->tallies, 0, inquiry->end, history, HISTORY_POINTS);
    for (size_t i = 0; i < HISTORY_POINTS; i++)
        finding->history[i] += history[i].high;
    return finding;
}

static void report_held(struct inquiry *inquiry, size_t index)
{
    const struct source *source = &inquiry->sources.items[index];
    bool growing = inquiry->judgements[index].growing;
    /* A pool frees its members, so they are a fault of their own only if they pile up in it. */
    if (source->pool && (!growing || inquiry->judgements[source->pool - 1].growing))
        return;
    bool finished = inquiry->process->finished;
    struct finding like = {
        .kind = finished ? FINDING_LEAK : FINDING_HELD,
        .severity = growing    ? SEVERITY_ERROR
                    : finished ? SEVERITY_WARNING
                               : SEVERITY_NOTE,
        .growing = growing,
    };
    struct finding *finding = report(inquiry, index, like, source->held, source->bytes);
    finding->only_retained += source->only_retained;
    vec_each (retain, &source->retains)
        *vec_add(&finding->related) = *retain;
}

static void report_growth(struct inquiry *inquiry, size_t index)
{
    const struct source *source = &inquiry->sources.items[index];
    struct level peak = series_peak(&source->tallies, inquiry->end);
    struct finding like = {.kind = FINDING_GROWTH, .severity = SEVERITY_NOTE, .growing = true};
    if (peak.high >= NOTEWORTHY + source->left_to_library)
        report(inquiry, index, like, peak.high, peak.bytes);
}

static uint64_t created_by(const struct source *source)
{
    uint64_t created = 0;
    if (source->author != BY_LIBRARY && !(source->flags & REC_TALLY_BORROWED))
        vec_each (tally, &source->tallies)
            created += tally->created - MIN(tally->forwarded, tally->created);
    return created;
}

void leaks_find(struct verdict *verdict, struct authorship *authorship, struct process_summary *process)
{
    struct recording *recording = authorship->recording;
    struct inquiry inquiry = {
        verdict, recording, process, recording_end(recording), sources_gather(authorship, verdict->stacks),
        NULL};
    inquiry.judgements = allocate(inquiry.sources.count, sizeof *inquiry.judgements);
    for (size_t i = 0; i < inquiry.sources.count; i++) {
        process->created += created_by(&inquiry.sources.items[i]);
        inquiry.judgements[i] = judge(&inquiry, &inquiry.sources.items[i]);
    }
    judge_sparse_sites(&inquiry);
    for (size_t i = 0; i < inquiry.sources.count; i++) {
        const struct judgement *judgement = &inquiry.judgements[i];
        if (judgement->stack && inquiry.sources.items[i].held)
            report_held(&inquiry, i);
        if (judgement->stack && judgement->growth && !judgement->growing)
            report_growth(&inquiry, i);
    }
    free(inquiry.judgements);
    sources_free(&inquiry.sources);
}
