#include "analysis/verdict/verdict.h"

#include "analysis/checks/blind_spots.h"
#include "analysis/checks/footprint.h"
#include "analysis/checks/holders.h"
#include "analysis/checks/leaks.h"
#include "analysis/checks/misuse.h"
#include "analysis/facts/endings.h"
#include "analysis/growth/timeline.h"
#include "analysis/verdict/findings.h"

static bool all_functions_seen(const struct run *run)
{
    for (size_t i = 0; run && i < RUN_NOTES; i++) {
        uint32_t kind = run->header.notes[i].kind;
        if (kind == NOTE_UNHOOKED_LIBRARY || kind == NOTE_UNHOOKED_FUNCTION || kind == NOTE_UNKNOWN_FUNCTION)
            return false;
    }
    return true;
}

static void list_creators(const struct examination *examination, const source_list *sources)
{
    vec_each (source, sources) {
        const struct rec_stack *stored = recording_stack(examination->recording, source->stack);
        if (!(source->flags & REC_TALLY_CAN_FAIL) || !source->called_by_program || !stored)
            continue;
        struct creator creator = {examination_stack(examination, source->stack),
                                  source->api,
                                  source->type,
                                  stored->identity,
                                  source->tallies.items[0].origin,
                                  0};
        if (creator.stack)
            *vec_add(&examination->verdict->creators) = creator;
    }
}

static void examine(struct verdict *verdict, const struct inquest *inquest, struct collection *collection,
                    struct recording *recording)
{
    struct process_summary *process = vec_add(&verdict->processes);
    *process = process_of_recording(recording, collection, inquest->stacks);
    const struct run *its_run = collection_run(collection, recording);
    struct examination examination = {.verdict = verdict,
                                      .inquest = inquest,
                                      .recording = recording,
                                      .authorship.recording = recording,
                                      .crowd = crowd_of(recording),
                                      .work = {.recording = recording, .stacks = inquest->stacks},
                                      .process = process,
                                      .end = recording_end(recording)};
    examination.knows_lifetime = timeline_lifetime(recording, its_run, &examination.lifetime);
    source_list sources = sources_gather(&examination);
    bool handles_grow = leaks_find(&examination, &sources);
    misuse_find(&examination, all_functions_seen(its_run));
    footprint_measure(&examination, &sources, handles_grow);
    moments_find(&examination, &sources);
    if (inquest->wants_creators)
        list_creators(&examination, &sources);
    if (process->faulted)
        verdict->fault = examination_stack(&examination, recording->header.fault);
    sources_free(&sources);
    work_free(&examination.work);
    crowd_free(&examination.crowd);
    authorship_free(&examination.authorship);
    blind_spots_of_process(&verdict->blind_spots, recording, process);
    verdict->created += process->created;
}

static int by_start(const void *a, const void *b)
{
    return ORDER(((const struct recording *)a)->header.started,
                 ((const struct recording *)b)->header.started);
}

struct verdict *verdict_reach(struct collection *collection, const struct inquest *inquest)
{
    struct verdict *verdict = allocate(1, sizeof *verdict);
    verdict->checked = collection->recordings.count > 0;
    verdict->suppressions = inquest->suppressions;
    vec_sort(&collection->recordings, by_start);
    vec_each (recording, &collection->recordings)
        examine(verdict, inquest, collection, recording);
    uint64_t latest = 0;
    vec_each (run, &collection->runs) {
        bool recorded = false;
        vec_each (recording, &collection->recordings)
            recorded |= recording->header.run_id == run->header.id;
        if (!recorded)
            *vec_add(&verdict->processes) = process_of_run(run, inquest->stacks);
        blind_spots_of_run(&verdict->blind_spots, run, recorded);
        blind_spots_of_survivors(verdict, run);
        blind_spots_excuse_notes(verdict, run);
        if (run->header.started >= latest)
            verdict->container = run->header.container;
        latest = MAX(latest, run->header.started);
    }
    vec_each (refusal, &collection->refusals)
        text_list_add_once(&verdict->blind_spots, format("A file was left out: %s.", *refusal));
    findings_rank(verdict);
    blind_spots_of_findings(verdict);
    return verdict;
}

void verdict_free(struct verdict *verdict)
{
    vec_each (finding, &verdict->findings)
        finding_free(finding);
    free(verdict->processes.items);
    free(verdict->findings.items);
    free(verdict->peak.holdings.items);
    free(verdict->shortage.moment.holdings.items);
    free(verdict->creators.items);
    text_list_free(&verdict->blind_spots);
    text_list_free(&verdict->harmless_spots);
    map_clear(&verdict->findings_by_key);
    free(verdict);
}

bool verdict_fails(const struct verdict *verdict, enum severity threshold)
{
    vec_each (finding, &verdict->findings)
        if (finding->severity >= threshold)
            return true;
    return false;
}
