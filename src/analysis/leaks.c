#include "analysis/leaks.h"

#include "analysis/findings.h"
#include "analysis/suppressions.h"
#include "analysis/timeline.h"
#include "analysis/wrappers.h"

/* Below this, making a batch and then freeing it is ordinary and no growth worth a note. */
enum { NOTEWORTHY = 16 };

struct judgement {
    const struct stack *stack; /* NULL if there is nothing to report */
    struct growth growth;
    bool growing; /* and those handles are still held */
};

struct inquiry {
    struct examination *examination;
    const struct source *sources;
    size_t count;
    struct judgement *judgements; /* by source */
    bool objects_leak;            /* some that the program or a pool keeps are growing */
};

static struct judgement judge(const struct examination *examination, const struct source *source)
{
    struct judgement judgement = {0};
    uint64_t kept = source_kept(source);
    if ((source->author == BY_LIBRARY && !kept) || source->flags & REC_TALLY_ARENA)
        return judgement;
    judgement.growth = growth_of(&source->tallies, examination->end);
    uint64_t rise = judgement.growth.rise;
    if (rise) {
        uint64_t explained =
            source->left_to_library + crowd_uses(&examination->crowd, &source->tallies, source->settled);
        /* A stack may fill a cache that is freed in the end, and leak a few handles besides. */
        judgement.growing = series_live(&source->tallies) >= explained + MAX(GROWTH_LEAST, rise / 4);
    }
    /* Where the library may have made them for itself, only growth shows a fault. */
    if (source->author == BY_EITHER ? judgement.growing : kept || rise)
        judgement.stack = examination_stack(examination, source->stack);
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
    uint64_t settled = 0;
    for (const struct sparse_source *sparse = first; sparse < end; sparse++) {
        const struct source *source = &inquiry->sources[sparse->index];
        held += source_kept(source);
        settled += source->settled;
        vec_each (tally, &source->tallies)
            *vec_add(&tallies) = *tally;
    }
    struct growth growth = {0};
    if (held >= NOTEWORTHY + crowd_uses(&inquiry->examination->crowd, &tallies, settled))
        growth = growth_of(&tallies, inquiry->examination->end);
    /* They end up in one finding, whose rate must count once. */
    for (const struct sparse_source *sparse = first; growth.rise && sparse < end; sparse++) {
        inquiry->judgements[sparse->index].growing = true;
        inquiry->judgements[sparse->index].growth = sparse == first ? growth : (struct growth){0};
    }
    free(tallies.items);
}

/* Recursion or an interpreter can spread one leak over stacks that each have too few handles to judge. */
static void judge_sparse_sites(struct inquiry *inquiry)
{
    VEC(struct sparse_source) sparse = {0};
    for (size_t i = 0; i < inquiry->count; i++) {
        const struct source *source = &inquiry->sources[i];
        const struct stack *stack = inquiry->judgements[i].stack;
        if (stack && source_kept(source) && source_kept(source) < GROWTH_LEAST)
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

static bool is_suppressed(const struct inquiry *inquiry, size_t index, const struct finding *like,
                          struct amount amount)
{
    struct suppressions *suppressions = inquiry->examination->inquest->suppressions;
    struct counted_stack counted = {inquiry->judgements[index].stack, amount.count, amount.bytes};
    bool suppressed = suppressions_apply(suppressions, like, counted);
    vec_each (retain, &inquiry->sources[index].retains) {
        counted.stack = retain->stack;
        suppressed = suppressed || suppressions_apply(suppressions, like, counted);
    }
    return suppressed;
}

static void merge_labels(struct labels *into, const struct labels *labels)
{
    for (size_t i = 0; i < LABELS_MAX; i++)
        labels_add(into, labels->items[i]);
    into->more |= labels->more;
}

/* Returns NULL if it is suppressed. */
static struct finding *report(struct inquiry *inquiry, size_t index, struct finding like,
                              struct amount amount)
{
    const struct examination *examination = inquiry->examination;
    const struct source *source = &inquiry->sources[index];
    const struct judgement *judgement = &inquiry->judgements[index];
    like.api = source->api;
    like.type = source->type;
    like.releaser = source->releaser;
    like.optional = source->flags & REC_TALLY_OPTIONAL;
    like.borrowed = source->flags & REC_TALLY_BORROWED;
    like.container = source->flags & REC_TALLY_CONTAINER;
    like.managed = source->flags & REC_TALLY_TRUSTED;
    like.pooled = source->pool != 0;
    if (is_suppressed(inquiry, index, &like, amount))
        return NULL;
    struct finding *finding = findings_count(
        examination->verdict, &like, (struct counted_stack){judgement->stack, amount.count, amount.bytes},
        examination_process(examination));
    double rate = finding_grows(&like)
                      ? timeline_rate(&examination->recording->header, examination->end, judgement->growth)
                      : 0;
    finding->rate += rate;
    finding->byte_rate += rate * (double)amount.bytes / (double)amount.count;
    merge_labels(&finding->purposes, &source->purposes);
    merge_labels(&finding->keys, &source->keys);

    struct level history[HISTORY_POINTS];
    series_sample(&source->tallies, 0, examination->end, history, HISTORY_POINTS);
    for (size_t i = 0; i < HISTORY_POINTS; i++) {
        finding->history[i] += history[i].high;
        finding->byte_history[i] += history[i].bytes;
    }
    return finding;
}

/* One stack's objects can have several keepers, and the rise is theirs only if they have much of it. */
static bool grows_with(const struct inquiry *inquiry, size_t index, enum keeper keeper)
{
    const struct source *source = &inquiry->sources[index];
    return inquiry->judgements[index].growing && source->kept[keeper].count * 4 >= source_kept(source);
}

static void report_held(struct inquiry *inquiry, size_t index, enum keeper keeper)
{
    const struct source *source = &inquiry->sources[index];
    bool growing = grows_with(inquiry, index, keeper);
    bool finished = inquiry->examination->process->finished;
    /* A pool frees its members, so they are a fault of their own only if they pile up in it. */
    if (source->pool && (!growing || inquiry->judgements[source->pool - 1].growing))
        return;
    /* Leaked objects keep others alive, and a framework may leave a few to the end on purpose. */
    if ((keeper == KEPT_BY_OBJECTS && (!growing || inquiry->objects_leak)) ||
        (source->flags & REC_TALLY_TRUSTED && finished && !growing))
        return;
    struct finding like = {
        .kind = finished ? FINDING_LEAK : FINDING_HELD,
        .severity = growing    ? SEVERITY_ERROR
                    : finished ? SEVERITY_WARNING
                               : SEVERITY_NOTE,
        .trend = growing ? TREND_GROWING : TREND_CONSTANT,
        .keeper = keeper,
    };
    struct finding *finding = report(inquiry, index, like, source->kept[keeper]);
    if (!finding)
        return;
    finding->orphans += MIN(source->orphans, source->kept[keeper].count);
    finding->ended_threads += MIN(source->ended_threads, source->kept[keeper].count);
    if (keeper != KEPT_BY_PROGRAM)
        return;
    finding->only_retained += source->only_retained;
    vec_each (retain, &source->retains)
        *vec_add(&finding->related) = *retain;
}

static void report_growth(struct inquiry *inquiry, size_t index)
{
    const struct source *source = &inquiry->sources[index];
    const struct examination *examination = inquiry->examination;
    struct level peak = series_peak(&source->tallies, examination->end);
    struct finding like = {.kind = FINDING_GROWTH, .severity = SEVERITY_NOTE, .trend = TREND_GROWING};
    uint64_t excess = crowd_excess(&examination->crowd, &source->tallies, peak.high, examination->end);
    if (excess >= NOTEWORTHY + source->left_to_library && source->author != BY_LIBRARY)
        report(inquiry, index, like, (struct amount){peak.high, peak.bytes});
}

bool leaks_find(struct examination *examination, const source_list *sources)
{
    struct inquiry inquiry = {examination, sources->items, sources->count,
                              allocate(sources->count, sizeof *inquiry.judgements), false};
    for (size_t i = 0; i < inquiry.count; i++)
        inquiry.judgements[i] = judge(examination, &inquiry.sources[i]);
    judge_sparse_sites(&inquiry);
    for (size_t i = 0; i < inquiry.count; i++)
        inquiry.objects_leak |=
            inquiry.sources[i].flags & REC_TALLY_OBJECT &&
            (grows_with(&inquiry, i, KEPT_BY_PROGRAM) || grows_with(&inquiry, i, KEPT_BY_POOL));
    bool rising = false;
    for (size_t i = 0; i < inquiry.count; i++) {
        const struct judgement *judgement = &inquiry.judgements[i];
        if (!judgement->stack)
            continue;
        rising |= judgement->growing || judgement->growth.rise >= NOTEWORTHY;
        for (enum keeper keeper = 0; keeper < KEEPERS; keeper++)
            if (inquiry.sources[i].kept[keeper].count)
                report_held(&inquiry, i, keeper);
        if (judgement->growth.rise && !judgement->growing)
            report_growth(&inquiry, i);
    }
    free(inquiry.judgements);
    return rising;
}
