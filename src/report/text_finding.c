#include "report/text_finding.h"

#include "base/utf8.h"
#include "report/text_misuse.h"
#include "report/text_stack.h"

#include <string.h>

enum { RETAINS_SHOWN = 3, PIDS_SHOWN = 6 };

static const enum style severity_styles[] = {
    [SEVERITY_NOTE] = CYAN, [SEVERITY_WARNING] = MAGENTA, [SEVERITY_ERROR] = RED};

void print_severity(const struct printer *printer, enum severity severity)
{
    print(printer, severity_styles[severity], "%s:", severity_names[severity]);
    print(printer, PLAIN, " ");
}

static void print_bytes(const struct printer *printer, enum style style, uint64_t bytes)
{
    if (bytes)
        print(printer, style, " (%s)", words_for_bytes(bytes).text);
}

static void print_sparkline(const struct printer *printer, const struct finding *finding)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    uint64_t highest = 1;
    for (size_t i = 0; i < HISTORY_POINTS; i++)
        highest = MAX(highest, finding->history[i]);
    char line[HISTORY_POINTS * 3 + 1];
    char *next = line;
    for (size_t i = 0; i < HISTORY_POINTS; i++) {
        size_t eighths = (size_t)((double)finding->history[i] / (double)highest * 8 + 0.5);
        next = stpcpy(next, bars[MAX(eighths, 1) - 1]);
    }
    print(printer, PLAIN, "  ");
    print(printer, severity_styles[finding->severity], "%s", line);
}

static void print_headline(const struct printer *printer, const struct finding *finding)
{
    print(printer, BOLD, "%s %s", words_for_count(finding->count).text, finding->type);
    print_bytes(printer, BOLD, finding->bytes);
    if (finding->kind == FINDING_GROWTH)
        print(printer, BOLD, " piled up, but were released in the end");
    else if (finding->growing)
        print(printer, BOLD, " %s, still growing", finding->kind == FINDING_LEAK ? "leaked" : "held");
    else
        print(printer, BOLD, " %s, but not growing",
              finding->kind == FINDING_LEAK ? "never released" : "still held");
    if (finding->growing)
        print_sparkline(printer, finding);
    end_line(printer);
}

static void print_retains(const struct printer *printer, const struct finding *finding)
{
    size_t shown = printer->verbose ? finding->related.count : MIN(finding->related.count, RETAINS_SHOWN);
    for (const struct related_stack *retain = finding->related.items;
         shown && retain < finding->related.items + shown; retain++) {
        bool follows_candidate = retain > finding->related.items && retain[-1].uncertain;
        if (retain->uncertain)
            print(printer, PLAIN, "  %s by %s in", follows_candidate ? "or" : "kept alive either",
                  retain->stack->call);
        else
            print(printer, PLAIN, "  kept alive by %s of %s in",
                  words_for_amount(retain->count, "unmatched call").text, retain->stack->call);
        end_line(printer);
        print_stack(printer, retain->stack);
    }
    if (shown < finding->related.count) {
        print(printer, DIM, "  and %s (--verbose lists them)",
              words_for_amount(finding->related.count - shown, "more retain").text);
        end_line(printer);
    }
}

static void print_processes(const struct printer *printer, const struct finding *finding)
{
    size_t shown = printer->verbose ? finding->pids.count : MIN(finding->pids.count, PIDS_SHOWN);
    print(printer, PLAIN, "  in process%s", finding->pids.count > 1 ? "es" : "");
    for (size_t i = 0; i < shown; i++)
        print(printer, PLAIN, "%s %d", i ? "," : "", finding->pids.items[i]);
    if (shown < finding->pids.count)
        print(printer, PLAIN, " and %zu more", finding->pids.count - shown);
    end_line(printer);
}

/* The caller frees it. NULL if there is nothing to advise. */
static char *advice_for_held(const struct finding *finding)
{
    const char *with = finding->releaser ? " with " : "";
    const char *releaser = finding->releaser ? finding->releaser : "";
    if (!finding->growing && finding->kind != FINDING_LEAK)
        return NULL;
    if (finding->kind == FINDING_GROWTH)
        return format("if a longer run would keep more, release them sooner%s%s", with, releaser);
    if (finding->borrowed || finding->only_retained == finding->count)
        return format("balance the retain%s%s, or remove it", with, releaser);
    if (finding->container)
        return format("destroy the list%s%s instead of its members, which it destroys too", with, releaser);
    const char *more = finding->related.count ? ", once for the create and once for each retain"
                       : finding->pooled      ? ", or use it again; they pile up in their pool"
                       : finding->optional    ? ", or pass NULL if you do not need it"
                                              : "";
    return format("release it%s%s%s", with, releaser, more);
}

static char *print_held(const struct printer *printer, const struct finding *finding)
{
    print_headline(printer, finding);
    print(printer, PLAIN, "  %s by %s in", finding->borrowed ? "retained" : "created", finding->call);
    end_line(printer);
    print_stacks(printer, finding);
    print_retains(printer, finding);
    return advice_for_held(finding);
}

void print_finding(const struct printer *printer, const struct finding *finding, bool name_processes)
{
    print_severity(printer, finding->severity);
    char *advice = finding_is_misuse(finding) ? print_misuse(printer, finding) : print_held(printer, finding);
    if (name_processes)
        print_processes(printer, finding);
    if (advice) {
        print(printer, PLAIN, "  ");
        print(printer, GREEN, "fix:");
        print(printer, PLAIN, " %s", advice);
        end_line(printer);
    }
    free(advice);
}

void print_table_heading(const struct printer *printer, const struct finding *findings, size_t count,
                         bool more)
{
    uint64_t handles = 0;
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        handles += findings[i].count;
        bytes += findings[i].bytes;
    }
    bool one = handles == 1;
    static const char *const nouns[2][2] = {{"handle", "more handle"}, {"call", "more call"}};
    print_severity(printer, findings->severity);
    print(printer, BOLD, "%s", words_for_amount(handles, nouns[finding_is_misuse(findings)][more]).text);
    print_bytes(printer, BOLD, bytes);
    if (finding_is_misuse(findings))
        print(printer, BOLD, " with a %s", finding_kind_names[findings->kind]);
    else if (findings->kind == FINDING_GROWTH)
        print(printer, BOLD, " piled up, but were released in the end");
    else if (findings->growing)
        print(printer, BOLD, " %s, still growing", findings->kind == FINDING_LEAK ? "leaked" : "held");
    else
        print(printer, BOLD, " %s %s, but %s not grow", one ? "was" : "were",
              findings->kind == FINDING_LEAK ? "never released" : "still held", one ? "does" : "do");
}

void print_finding_table(const struct printer *printer, const struct finding *findings, size_t count,
                         bool more)
{
    static const size_t rows[] = {[SEVERITY_NOTE] = 3, [SEVERITY_WARNING] = 5, [SEVERITY_ERROR] = 8};
    size_t shown = count <= rows[findings->severity] + 1 ? count : rows[findings->severity];
    size_t count_width = 0;
    size_t type_width = 0;
    size_t name_width = 0;
    for (const struct finding *finding = findings; finding < findings + shown; finding++) {
        const char *function = stack_site(finding->stacks.items[0].stack)->place->function;
        count_width = MAX(count_width, strlen(words_for_count(finding->count).text));
        type_width = MAX(type_width, utf8_width(finding->type));
        name_width = MAX(name_width, function ? MIN(utf8_width(function), NAME_COLUMN_MAX) : 0);
    }

    print_table_heading(printer, findings, count, more);
    end_line(printer);
    for (const struct finding *finding = findings; finding < findings + shown; finding++) {
        const struct frame *site = stack_site(finding->stacks.items[0].stack);
        print(printer, PLAIN, "  %*s ", (int)count_width, words_for_count(finding->count).text);
        print_column(printer, PLAIN, finding->type, type_width + 2);
        print_frame(printer, site, PLAIN, name_width);
        if (!site->place->line)
            print(printer, DIM, "  %s", finding->call);
        end_line(printer);
        if (finding->related.count && !finding_is_misuse(finding)) {
            print(printer, DIM, "  %*s unmatched retain in ", (int)count_width, "");
            print_frame(printer, stack_site(finding->related.items[0].stack), PLAIN, 0);
            print(printer, DIM, "%s", finding->related.count > 1 ? ", among others" : "");
            end_line(printer);
        }
    }
    if (shown < count) {
        print(printer, DIM, "  and %s (--verbose lists them)",
              words_for_amount(count - shown, "more site").text);
        end_line(printer);
    }
}
