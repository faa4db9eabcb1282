#include "analysis/checks/blind_spots.h"

#include "analysis/stacks/patterns.h"
#include "analysis/stacks/wrappers.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>

static char *describe_note(const struct run_note *note, bool recorded)
{
    const char *subject = note->subject;
    const char *cause = strerror(note->error);
    switch (note->kind) {
    case NOTE_STATIC_PROGRAM:
        /* Such helpers as ldconfig are no news in a run that reached its drivers elsewhere. */
        return recorded
                   ? NULL
                   : format("caulk's agent was not loaded into %s, which is statically linked.", subject);
    case NOTE_FOREIGN_PROGRAM:
        return format("caulk's agent was not loaded into %s, which is 32-bit or linked with musl.", subject);
    case NOTE_LOST_AGENT:
        return format(
            "caulk's agent was not loaded into %s, whose user or root cannot reach caulk's installation: %s.",
            subject, cause);
    case NOTE_PRIVILEGED_PROGRAM:
        return format("caulk's agent was not loaded into %s, which is setuid, setgid or has capabilities.",
                      subject);
    case NOTE_PROTECTED_PROGRAM:
        return format("macOS kept caulk's agent out of %s and all that it started, since System Integrity "
                      "Protection covers it or its interpreter; name your own program directly.",
                      subject);
    case NOTE_HARDENED_PROGRAM:
        return format("macOS kept caulk's agent out of %s, which has the hardened runtime or library "
                      "validation; sign a copy without them: codesign --force --sign - COPY",
                      subject);
    case NOTE_UNFIT_PROGRAM:
        return format("caulk's agent was kept out of %s and all that it started, since it is built for "
                      "arm64e or x86-64.",
                      subject);
    case NOTE_NO_INTERPOSING:
        return format("Metal's objects were not seen, since macOS refused interposing in %s.", subject);
    case NOTE_NOT_INTERPOSED:
        return format(
            "%s uses an API whose calls were not seen: on macOS caulk hooks only Metal, Objective-C "
            "and its own annotations.",
            subject);
    case NOTE_LOST_ENVIRONMENT:
        return format("caulk's agent was not loaded into %s, which was started without " AGENT_VARIABLES
                      " or " RUN_VARIABLE " in its environment.",
                      subject);
    case NOTE_LOST_ACCESS:
        return format("%s was not checked, since it could not open the recording folder: %s.", subject,
                      cause);
    case NOTE_NO_RECORDING:
        return format("%s was not checked, since it could not create its recording: %s.", subject, cause);
    case NOTE_UNHOOKED_LIBRARY:
        return format("Calls into %s were not seen, since its symbols could not be redirected: %s.", subject,
                      cause);
    case NOTE_UNHOOKED_FUNCTION:
        return format("Some calls of %s were not seen, since the agent had no hook left.", subject);
    case NOTE_UNKNOWN_FUNCTION:
        return format("%s was called but has no row in an .api file, so what it creates or releases was not "
                      "seen, and misuse of that API's handles may be missed.",
                      subject);
    case NOTE_MISSING_ROW:
        return format("No library had %s, so its row did nothing; the name may be mistyped.", subject);
    case NOTE_UNPATCHED:
        return format("Some handles of a library that is compiled into %s.", subject);
    case NOTE_BLIND_SPOT:
        return copy_text(subject);
    case NOTE_UNKNOWN_PYTHON:
        return copy_text("Python's frames were not read: caulk knows CPython 3.10 to 3.15 with the GIL, and "
                         "this is another version.");
    default:
        return NULL;
    }
}

static char *explain_silence(const struct run *run)
{
    if (!run->header.agents_loaded && !(run->running && !run->header.ending))
        return format("caulk's agent was never loaded into %s; it needs a 64-bit program that is "
                      "dynamically linked with glibc and not setuid.",
                      run->command);
    return format("%s called no API that caulk knows; 'caulk apis' lists them.", run->command);
}

static void add_unmatched_patterns(text_list *sentences, const struct run *run)
{
    const char *pattern = run->command + run->header.command_size;
    const char *end = pattern + run->header.class_patterns_size;
    for (unsigned i = 0; pattern < end && i < 64; i++, pattern += strlen(pattern) + 1)
        if (!(run->header.classes_matched >> i & 1))
            text_list_add_once(
                sentences,
                format("--objc-class '%s' matched no class that descends from NSObject.", pattern));
}

void blind_spots_of_run(text_list *sentences, const struct run *run, bool recorded)
{
    const struct run_header *header = &run->header;
    bool explained = false;
    for (size_t i = 0; i < MIN(header->note_count, RUN_NOTES); i++) {
        char *sentence = describe_note(&header->notes[i], recorded);
        bool explains = sentence && (!header->agents_loaded || header->notes[i].kind == NOTE_NO_RECORDING);
        if (explains)
            text_list_add_once(sentences, sentence);
        else
            free(sentence);
        explained |= explains;
    }
    if (!recorded && !explained)
        text_list_add_once(sentences, explain_silence(run));
    for (size_t i = 0; i < MIN(header->note_count, RUN_NOTES); i++) {
        char *sentence = header->agents_loaded ? describe_note(&header->notes[i], recorded) : NULL;
        if (sentence)
            text_list_add_once(sentences, sentence);
    }
    if (header->note_count > RUN_NOTES)
        text_list_add_once(sentences,
                           format("There were more such gaps than the %d that caulk can list.", RUN_NOTES));
    if (header->fault && !header->fault_taken)
        text_list_add_once(sentences,
                           format("No create was made to fail, since none had the stack %016" PRIx64
                                  "; it changes when the program is rebuilt.",
                                  header->fault));
    add_unmatched_patterns(sentences, run);
}

/* A later reading has the recording of one that made any calls, and need not mind one that has ended. */
static bool is_still_unseen(const struct verdict *verdict, const struct run *run, int32_t pid)
{
    vec_each (process, &verdict->processes)
        if (process->pid == pid)
            return false;
    return pid > 0 && run->header.pid_namespace == run_pid_namespace() &&
           (kill(pid, 0) == 0 || errno == EPERM);
}

void blind_spots_of_survivors(struct verdict *verdict, const struct run *run)
{
    for (size_t i = 0; i < MIN(run->header.note_count, RUN_NOTES); i++) {
        const struct run_note *note = &run->header.notes[i];
        if (note->kind == NOTE_SURVIVOR && (run->running || is_still_unseen(verdict, run, note->error)))
            text_list_add_once(
                &verdict->blind_spots,
                format("%s outlived the program and still runs, so what it does from now on is "
                       "not in this report.",
                       note->subject));
    }
}

void blind_spots_of_process(text_list *sentences, const struct recording *recording,
                            const struct process_summary *process)
{
    const struct rec_header *header = &recording->header;
    if (header->stop_error)
        text_list_add_once(
            sentences, format("The recording of process %d is incomplete: it could not grow (%s), so later "
                              "handles were not checked.",
                              process->pid,
                              header->flags & REC_IS_CONFINED ? "its seccomp filter forbids that"
                                                              : strerror(header->stop_error)));
    if (header->flags & REC_WAS_ABANDONED)
        text_list_add_once(sentences, format("The recording of process %d ends early: a signal's handler "
                                             "interrupted caulk's agent, and did not return to it.",
                                             process->pid));
    if (recording->damaged)
        text_list_add_once(
            sentences, format("%s is damaged or cut short, so this report is incomplete.", recording->path));
    if (header->copied && process->state != STATE_RUNNING && !process->finished)
        text_list_add_once(sentences, format("The recording of process %d is a snapshot from before its end, "
                                             "so its last calls are missing.",
                                             process->pid));
    if (header->missed_calls)
        text_list_add_once(
            sentences,
            format("Process %d made %" PRIu64 " calls that could not be recorded, from signal "
                   "handlers or without memory; counts may be off by as many, and misuse may be missed.",
                   process->pid, header->missed_calls));
    if (header->unseen_releases)
        text_list_add_once(sentences,
                           format("%" PRIu64 " handles of process %d ended in a way that caulk did not see, "
                                  "since their values were handed out again.",
                                  header->unseen_releases, process->pid));
}

/* `seen` spares formatting the same sentence for each of many frames. */
static void check_stack(struct verdict *verdict, struct map *seen, const struct stack *stack)
{
    vec_each (frame, &stack->frames) {
        enum binary_state state = frame->binary ? binary_state(frame->binary) : BINARY_FOUND;
        if (state == BINARY_FOUND || map_get(seen, (uintptr_t)frame->binary, 0))
            continue;
        map_set(seen, (uintptr_t)frame->binary, 0, 1);
        const char *why =
            state == BINARY_CHANGED ? "has been rebuilt or replaced since the run" : "cannot be read";
        const char *id = binary_build_id(frame->binary);
        text_list_add_once(&verdict->blind_spots,
                           format("%s %s, so its frames have offsets but no names or lines; give --binaries "
                                  "a folder with the file that ran%s%s.",
                                  binary_path(frame->binary), why, id ? ", whose build id is " : "",
                                  id ? id : ""));
    }
    if (wrappers_is_interpreter(stack_site(stack)))
        text_list_add_once(
            &verdict->blind_spots,
            format("Stacks show the native frames of %s, not the lines of the program that it runs.",
                   frame_module(stack_site(stack))));
    if (!stack_site(stack)->binary && !stack_site(stack)->place->function)
        text_list_add_once(&verdict->blind_spots,
                           copy_text("Some call sites are in generated code, which has no names or lines."));
    if (stack->cut)
        text_list_add_once(&verdict->blind_spots,
                           format("Some stacks lack their outer frames: they pass through code without "
                                  "unwind information, or are over %d frames deep.",
                                  REC_FRAMES_MAX));
}

void blind_spots_of_findings(struct verdict *verdict)
{
    struct map seen = {0};
    size_t first = verdict->blind_spots.count;
    vec_each (finding, &verdict->findings) {
        vec_each (counted, &finding->stacks)
            check_stack(verdict, &seen, counted->stack);
        const char *caveat = patterns_sentence(
            PATTERN_CAVEAT, finding->stacks.items[0].stack->frames.items[0].place->function);
        if (caveat && finding->kind == FINDING_LEAK)
            text_list_add_once(&verdict->blind_spots, copy_text(caveat));
        vec_each (related, &finding->related)
            check_stack(verdict, &seen, related->stack);
    }
    map_clear(&seen);
    /* None of these hides a finding. */
    for (size_t i = first; i < verdict->blind_spots.count; i++)
        *vec_add(&verdict->harmless_spots) = copy_text(verdict->blind_spots.items[i]);
}

void blind_spots_excuse_notes(struct verdict *verdict, const struct run *run)
{
    for (size_t i = 0; i < MIN(run->header.note_count, RUN_NOTES); i++) {
        const struct run_note *note = &run->header.notes[i];
        if (note->kind == NOTE_UNKNOWN_PYTHON || (note->kind == NOTE_MISSING_ROW && note->error) ||
            (note->kind == NOTE_BLIND_SPOT && (note->error || strstr(note->subject, "looks like a leak"))))
            text_list_add_once(&verdict->harmless_spots, describe_note(note, true));
    }
}

void blind_spots_copy(struct verdict *to, const struct verdict *from)
{
    to->dry = from->dry.devices ? from->dry : to->dry;
    vec_each (sentence, &from->blind_spots)
        text_list_add_once(&to->blind_spots, copy_text(*sentence));
    vec_each (sentence, &from->harmless_spots)
        text_list_add_once(&to->harmless_spots, copy_text(*sentence));
}
