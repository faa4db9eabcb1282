#include "report/text.h"

#include "analysis/wrappers.h"
#include "report/text_finding.h"

#include <string.h>

enum { ERRORS_IN_FULL = 5, OTHERS_IN_FULL = 2, ENDINGS_SHOWN = 3 };

static bool has_source(const struct finding *finding)
{
    return stack_site(finding->stacks.items[0].stack)->place->line != 0;
}

/* How many of a group's findings get their stacks printed. `leads` says that nothing worse came before. */
static size_t count_in_full(const struct printer *printer, const struct finding *group, size_t count,
                            bool leads)
{
    if (printer->verbose)
        return count;
    if (group->severity != SEVERITY_ERROR && !finding_is_misuse(group))
        return leads && count <= OTHERS_IN_FULL && (group->growing || group->kind == FINDING_LEAK) ? count
                                                                                                   : 0;
    /* Without lines, a second stack tells little more than a row of the table. */
    size_t full = 1;
    while (full < MIN(count, ERRORS_IN_FULL) && has_source(&group[full]))
        full++;
    return full;
}

static void print_findings(const struct printer *printer, const struct verdict *verdict)
{
    const struct finding *all = verdict->findings.items;
    for (size_t first = 0, end = 0; first < verdict->findings.count; first = end) {
        while (end < verdict->findings.count && all[end].severity == all[first].severity &&
               all[end].kind == all[first].kind)
            end++;
        size_t full = count_in_full(printer, &all[first], end - first, first == 0);
        for (size_t i = first; i < first + full; i++) {
            print_finding(printer, &all[i], verdict->processes.count > 1);
            end_line(printer);
        }
        if (first + full < end && all[first].severity == SEVERITY_NOTE && all->severity == SEVERITY_ERROR) {
            print_table_heading(printer, &all[first], end - first, false);
            print(printer, DIM, " (see --verbose)");
            end_line(printer);
        } else if (first + full < end) {
            print_finding_table(printer, &all[first + full], end - first - full, full > 0);
            end_line(printer);
        }
    }
}

static bool holds_handles(const struct verdict *verdict, int pid)
{
    vec_each (finding, &verdict->findings)
        vec_each (holder, &finding->pids)
            if (*holder == pid && finding->kind == FINDING_HELD)
                return true;
    return false;
}

static void print_ending(const struct printer *printer, const struct process_summary *process)
{
    print_severity(printer, SEVERITY_NOTE);
    print(printer, PLAIN, "%s (process %d) ",
          process->command.count ? basename(process->command.items[0]) : "?", process->pid);
    if (process->state == STATE_KILLED)
        print(printer, PLAIN, "was killed by signal %d (%s)", process->status - 128,
              strsignal(process->status - 128));
    else if (process->state == STATE_RUNNING)
        print(printer, PLAIN, "is still running");
    else if (process->state == STATE_EXITED)
        print(printer, PLAIN, "ended without running its exit handlers");
    else
        print(printer, PLAIN, "was killed, or replaced itself with another program");
    end_line(printer);
}

/* Explains why handles are called held and not leaked. */
static void print_endings(const struct printer *printer, const struct verdict *verdict)
{
    size_t count = 0;
    vec_each (process, &verdict->processes) {
        bool notable = process->state == STATE_KILLED || process->state == STATE_RUNNING ||
                       holds_handles(verdict, process->pid);
        if (!process->finished && notable && (++count <= ENDINGS_SHOWN || printer->verbose))
            print_ending(printer, process);
    }
    if (count > ENDINGS_SHOWN && !printer->verbose) {
        print_severity(printer, SEVERITY_NOTE);
        print(printer, PLAIN, "%s did not finish (--verbose lists them)",
              words_for_amount(count - ENDINGS_SHOWN, "more process").text);
        end_line(printer);
    }
}

static void print_debug_hint(const struct printer *printer, const struct verdict *verdict)
{
    const struct finding *worst = verdict->findings.items;
    if (!worst || worst->severity == SEVERITY_NOTE || has_source(worst))
        return;
    const struct frame *site = stack_site(worst->stacks.items[0].stack);
    if (!site->binary || binary_state(site->binary) != BINARY_FOUND || wrappers_is_interpreter(site))
        return;
    print_severity(printer, SEVERITY_NOTE);
    print(printer, PLAIN, "for lines, build %s with -g or install its debug symbols", frame_module(site));
    end_line(printer);
}

static void print_summary(const struct printer *printer, const struct verdict *verdict)
{
    size_t counts[SEVERITY_NEVER] = {0};
    vec_each (finding, &verdict->findings)
        counts[finding->severity]++;
    print(printer, BOLD, "caulk:");
    const char *separator = " ";
    for (int severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--) {
        if (counts[severity]) {
            print(printer, PLAIN, "%s%s", separator,
                  words_for_amount(counts[severity], severity_names[severity]).text);
            separator = ", ";
        }
    }
    if (!verdict->findings.count && verdict->blind_spots.count)
        print(printer, PLAIN, " no leaks or misuse in what it could see");
    else if (!verdict->findings.count)
        print(printer, GREEN, " no leaks or misuse");
    print(printer, PLAIN, "; %s checked", words_for_amount(verdict->created, "handle").text);
    if (verdict->processes.count > 1)
        print(printer, PLAIN, " in %s", words_for_amount(verdict->processes.count, "process").text);
    end_line(printer);
}

void report_text(const struct printer *printer, const struct verdict *verdict)
{
    print_findings(printer, verdict);
    print_debug_hint(printer, verdict);
    print_endings(printer, verdict);
    vec_each (sentence, &verdict->blind_spots) {
        bool is_whole_story = !verdict->checked && sentence == verdict->blind_spots.items;
        print(printer, MAGENTA, is_whole_story ? "caulk: nothing was checked:" : "not seen:");
        print(printer, PLAIN, " %s", *sentence);
        end_line(printer);
    }
    if (verdict->checked)
        print_summary(printer, verdict);
}
