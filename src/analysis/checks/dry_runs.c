#include "analysis/checks/dry_runs.h"

#include <signal.h>
#include <string.h>

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool sounds_like_lifetime(const char *name)
{
    static const char *const verbs[] = {"create",  "destroy", "alloc",       "free",
                                        "release", "retain",  RUN_MORE_NAMES};
    for (size_t i = 0; i < COUNT_OF(verbs); i++)
        if (strcasestr(name, verbs[i]))
            return !strstr(name, "Get") && !strstr(name, "Set");
    return false;
}

static char *join(text_list *names)
{
    char *text = NULL;
    bool has_more = false;
    vec_sort(names, by_text);
    vec_each (name, names) {
        if (strcmp(*name, RUN_MORE_NAMES) == 0)
            has_more = true;
        else
            append(&text, "%s%s", text ? ", " : "", *name);
    }
    if (has_more)
        append(&text, "%smore than caulk can list", text ? ", and " : "");
    text_list_free(names);
    return text;
}

static void add_harmless(struct verdict *verdict, char *sentence)
{
    text_list_add_once(&verdict->harmless_spots, copy_text(sentence));
    text_list_add_once(&verdict->blind_spots, sentence);
}

static void list_unanswered(struct verdict *verdict, const struct run_header *header)
{
    text_list names[2] = {0};
    for (const struct run_note *note = header->notes; note < header->notes + RUN_NOTES; note++) {
        for (size_t at = 0; note->kind == NOTE_UNANSWERED && at < sizeof note->subject;) {
            char *name =
                copy_text_part(note->subject + at, strnlen(note->subject + at, sizeof note->subject - at));
            at += strlen(name) + 1;
            if (*name)
                text_list_add_once(&names[sounds_like_lifetime(name)], name);
            else
                free(name);
        }
    }
    char *others = join(&names[false]);
    char *lifetimes = join(&names[true]);
    if (others)
        add_harmless(
            verdict,
            format("These were answered with success and did nothing, since they have no row: %s.", others));
    if (lifetimes)
        text_list_add_once(
            &verdict->blind_spots,
            format("Each of these may create or release handles, but has no row, so it was answered "
                   "with success and did nothing: %s.",
                   lifetimes));
    free(others);
    free(lifetimes);
}

static bool has_failed(const struct run_header *header)
{
    int status = header->status;
    return header->ending == RUN_KILLED ? status == SIGSEGV || status == SIGABRT || status == SIGFPE
                                        : header->ending == RUN_EXITED && status;
}

void dry_runs_describe(struct verdict *verdict, const struct run *run)
{
    const struct run_note *limit = run_find_note(&run->header, NOTE_TIMED_OUT);
    bool is_dry = run->header.dry.devices;
    if (is_dry) {
        verdict->dry = run->header.dry;
        add_harmless(verdict,
                     copy_text("This was a dry run: nothing was computed, so code that depends on results "
                               "may not have run, and it is no evidence about real hardware."));
        list_unanswered(verdict, &run->header);
    }
    /* Under 'caulk faults', failing is what the program should do. */
    if (is_dry && !limit && !run->header.fault && has_failed(&run->header))
        text_list_add_once(&verdict->blind_spots,
                           format("The program failed with %s %d, perhaps over a result of the dry run, so "
                                  "what it would have done next was not checked.",
                                  run->header.ending == RUN_KILLED ? "signal" : "status",
                                  run->header.status));
    if (limit)
        text_list_add_once(
            &verdict->blind_spots,
            format("The time limit of %.32s s ended the program, so the rest of its run was not checked%s.",
                   limit->subject, is_dry ? "; it may have been waiting for a real result" : ""));
}
