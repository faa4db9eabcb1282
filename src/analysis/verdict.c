#include "analysis/verdict.h"

#include "analysis/blind_spots.h"
#include "analysis/findings.h"
#include "analysis/leaks.h"
#include "analysis/misuse.h"

#include <string.h>

const char *const severity_names[] = {"note", "warning", "error", "never"};
const char *const finding_kind_names[] = {"leak",
                                          "held",
                                          "growth",
                                          "double-release",
                                          "use-after-release",
                                          "wrong-release",
                                          "release-after-teardown",
                                          "unknown-release",
                                          "failed-release"};
const char *const process_state_names[] = {"exited", "killed", "running", "unknown"};
const char *const role_names[] = {"teardown", "release", "create", "retain"};

static struct process_summary *add_process(struct verdict *verdict, int pid, const char *command, size_t size)
{
    struct process_summary *process = vec_add(&verdict->processes);
    *process = (struct process_summary){.pid = pid, .state = STATE_UNKNOWN, .status = STATUS_UNKNOWN};
    for (size_t at = 0; command && at < size; at += strlen(command + at) + 1)
        *vec_add(&process->command) = command + at;
    return process;
}

static void take_launcher_word(struct process_summary *process, const struct run_header *run)
{
    if (run->ending == RUN_EXITED || run->ending == RUN_KILLED) {
        process->state = run->ending == RUN_EXITED ? STATE_EXITED : STATE_KILLED;
        process->status = (run->status & 0xff) + (run->ending == RUN_KILLED ? 128 : 0);
    }
}

static bool is_launched(const struct rec_header *header, const struct run_header *run)
{
    return header->run_id == run->id && header->pid == run->pid &&
           header->pid_namespace == run->pid_namespace;
}

static void settle_state(struct process_summary *process, const struct recording *recording,
                         const struct collection *collection)
{
    const struct rec_header *header = &recording->header;
    /* What is known of its end comes first: a child forked at the wrong moment can keep the file locked. */
    if (recording->running)
        process->state = STATE_RUNNING;
    if (header->ending != REC_NOT_ENDED) {
        process->state = STATE_EXITED;
        process->status = header->exit_status & 0xff;
    }
    vec_each (run, &collection->runs)
        if (is_launched(header, &run->header))
            take_launcher_word(process, &run->header);
    process->finished = header->ending == REC_EXITED && process->state == STATE_EXITED;
}

static bool all_functions_seen(const struct collection *collection, const struct recording *recording)
{
    vec_each (run, &collection->runs) {
        for (size_t i = 0; run->header.id == recording->header.run_id && i < RUN_NOTES; i++) {
            uint32_t kind = run->header.notes[i].kind;
            if (kind == NOTE_UNHOOKED_LIBRARY || kind == NOTE_UNHOOKED_FUNCTION ||
                kind == NOTE_UNKNOWN_FUNCTION)
                return false;
        }
    }
    return true;
}

static int by_start(const void *a, const void *b)
{
    return ORDER(((const struct recording *)a)->header.started,
                 ((const struct recording *)b)->header.started);
}

struct verdict *verdict_reach(struct collection *collection, const text_list *skipped)
{
    struct verdict *verdict = allocate(1, sizeof *verdict);
    verdict->stacks = stacks_new(skipped);
    verdict->checked = collection->recordings.count > 0;
    vec_sort(&collection->recordings, by_start);
    vec_each (recording, &collection->recordings) {
        size_t size = 0;
        const char *command = recording_text(recording, recording->header.command, &size);
        struct process_summary *process = add_process(verdict, recording->header.pid, command, size);
        settle_state(process, recording, collection);
        struct authorship authorship = {.recording = recording};
        leaks_find(verdict, &authorship, process);
        misuse_find(verdict, &authorship, process, all_functions_seen(collection, recording));
        authorship_free(&authorship);
        blind_spots_of_process(&verdict->blind_spots, recording, process);
        verdict->created += process->created;
    }
    vec_each (run, &collection->runs) {
        bool recorded = false;
        vec_each (recording, &collection->recordings)
            recorded |= recording->header.run_id == run->header.id;
        if (!recorded)
            take_launcher_word(add_process(verdict, run->header.pid, run->command, run->header.command_size),
                               &run->header);
        blind_spots_of_run(&verdict->blind_spots, run, recorded);
    }
    vec_each (refusal, &collection->refusals)
        text_list_add_once(&verdict->blind_spots, format("A file was left out: %s.", *refusal));
    findings_rank(verdict);
    blind_spots_of_findings(verdict);
    return verdict;
}

void verdict_free(struct verdict *verdict)
{
    vec_each (process, &verdict->processes)
        free(process->command.items);
    vec_each (finding, &verdict->findings) {
        free(finding->pids.items);
        free(finding->stacks.items);
        free(finding->related.items);
    }
    free(verdict->processes.items);
    free(verdict->findings.items);
    text_list_free(&verdict->blind_spots);
    stacks_free(verdict->stacks);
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
