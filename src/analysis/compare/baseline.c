#include "analysis/compare/baseline.h"

#include "analysis/compare/matching.h"
#include "analysis/verdict/findings.h"
#include "base/text_file.h"
#include "base/utf8.h"

#include <jansson.h>
#include <string.h>

enum { SCHEMA = 1 };

typedef VEC(uint64_t) name_set;

struct baseline {
    mark_list marks;
    VEC(name_set) callers; /* by mark: the functions that call the site's */
};

static bool has_name(const name_set *names, uint64_t name)
{
    vec_each (known, names)
        if (*known == name)
            return true;
    return false;
}

static void add_name(name_set *names, uint64_t name)
{
    if (!has_name(names, name))
        *vec_add(names) = name;
}

/* A finding is known only if the baseline's was at least as bad. */
static unsigned level_of(const struct finding *finding)
{
    bool is_error = finding->severity == SEVERITY_ERROR;
    return finding_is_misuse(finding) ? is_error : finding->trend + is_error;
}

static const char *text_in(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static uint64_t number_in(const json_t *object, const char *key)
{
    return (uint64_t)MAX(json_integer_value(json_object_get(object, key)), 0);
}

static name_set read_callers(const json_t *stacks, const json_t *site)
{
    name_set callers = {0};
    for (size_t i = 0; i < json_array_size(stacks); i++) {
        const json_t *frames = json_object_get(json_array_get(stacks, i), "frames");
        size_t at = 0;
        while (at < json_array_size(frames) &&
               !same_text(text_in(json_array_get(frames, at), "function"), text_in(site, "function")))
            at++;
        add_name(&callers, hash_text(0, text_in(json_array_get(frames, at + 1), "function")));
    }
    return callers;
}

/* Its kind, severity and trend. A kind that a later caulk knows matches nothing. */
static struct finding read_judgement(const json_t *object)
{
    struct finding like = {0};
    while (like.kind < FINDING_KINDS && !same_text(text_in(object, "kind"), finding_kind_names[like.kind]))
        like.kind++;
    if (same_text(text_in(object, "severity"), "error"))
        like.severity = SEVERITY_ERROR;
    /* A report without trends called constant much that is now unsure. */
    like.trend = json_is_true(json_object_get(object, "growing"))  ? TREND_GROWING
                 : same_text(text_in(object, "trend"), "constant") ? TREND_CONSTANT
                                                                   : TREND_UNSURE;
    return like;
}

/* Returns NULL, or what is wrong. */
static const char *read_finding(struct baseline *baseline, const json_t *finding)
{
    const json_t *stacks = json_object_get(finding, "stacks");
    const json_t *site = json_object_get(finding, "site");
    if (!site)
        site = json_array_get(json_object_get(json_array_get(stacks, 0), "frames"), 0);
    struct finding like = read_judgement(finding);
    struct site_facts facts = {
        finding_family(&like),    text_in(finding, "api"),   text_in(finding, "type"),
        text_in(finding, "call"), text_in(site, "function"), text_in(site, "file"),
        text_in(site, "module"),  number_in(site, "line"),   number_in(site, "offset")};
    if (!text_in(finding, "kind") || !facts.api || !facts.type || !facts.call)
        return "a finding needs the texts 'kind', 'api', 'type' and 'call'";
    if (!json_is_object(site))
        return "a finding needs a 'site', or 'stacks' with frames";
    struct site_mark mark = mark_from_facts(&facts);
    mark.count = number_in(finding, "count");
    mark.bytes = number_in(finding, "bytes");
    /* Without trends, growth was a note even if it was held to the end, which is now an error. */
    if (!json_object_get(finding, "trend") && like.trend == TREND_GROWING && !finding_is_misuse(&like))
        like.severity = SEVERITY_ERROR;
    mark.level = level_of(&like);
    mark.index = baseline->marks.count;
    *vec_add(&baseline->marks) = mark;
    *vec_add(&baseline->callers) = read_callers(stacks, site);
    return NULL;
}

/* The parser keeps no positions, so this goes by nesting: findings are the objects in their array. */
static unsigned line_of_finding(const char *text, size_t index)
{
    const char *array = strstr(text, "\"findings\"");
    unsigned line = 1;
    int depth = 0;
    bool in_string = false;
    for (const char *at = text; *at; at++) {
        line += *at == '\n';
        if (in_string && *at == '\\' && at[1])
            at++;
        else if (*at == '"')
            in_string = !in_string;
        else if (in_string || !array || at < array)
            continue;
        else if (*at == '{' && depth == 1 && index-- == 0)
            break;
        else
            depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
    }
    return line;
}

static char *read_report(struct baseline *baseline, const char *path, const char *text)
{
    json_error_t error;
    json_t *report = json_loads(text, 0, &error);
    if (!report)
        return format("%s:%d: not a JSON report: %s", path, MAX(error.line, 1), error.text);
    const json_t *findings = json_object_get(report, "findings");
    char *mistake = NULL;
    if (!json_is_array(findings) || !number_in(report, "schema"))
        mistake = format(
            "%s:1: not a report of caulk's, which has 'schema' and 'findings'; make one with --json", path);
    else if (number_in(report, "schema") > SCHEMA)
        mistake = format("%s:1: its schema needs a newer caulk", path);
    for (size_t i = 0; !mistake && i < json_array_size(findings); i++) {
        const char *cause = read_finding(baseline, json_array_get(findings, i));
        if (cause)
            mistake = format("%s:%u: %s", path, line_of_finding(text, i), cause);
    }
    json_decref(report);
    return mistake;
}

char *baseline_read(const char *path, struct baseline **baseline)
{
    char *text;
    char *error = text_file_read(path, &text);
    struct baseline *read = allocate(1, sizeof *read);
    if (!error)
        error = read_report(read, path, text);
    free(text);
    if (error)
        baseline_free(read);
    else
        *baseline = read;
    return error;
}

void baseline_free(struct baseline *baseline)
{
    vec_each (callers, &baseline->callers)
        free(callers->items);
    free(baseline->callers.items);
    free(baseline->marks.items);
    free(baseline);
}

static uint64_t caller_of(const struct stack *stack)
{
    const char *site = stack_site(stack)->place->function;
    size_t at = 0;
    while (!same_text(stack->frames.items[at].place->function, site))
        at++;
    char *name =
        at + 1 < stack->frames.count ? utf8_repair(stack->frames.items[at + 1].place->function) : NULL;
    uint64_t hash = hash_text(0, name);
    free(name);
    return hash;
}

/* A known wrapper may have a new caller. One that was only renamed leaves their number the same. */
static bool drop_known_stacks(struct finding *finding, const name_set *known)
{
    name_set callers = {0};
    vec_each (counted, &finding->stacks)
        add_name(&callers, caller_of(counted->stack));
    bool has_more = known->count && callers.count > known->count;
    vec_each (counted, &finding->stacks)
        if (!has_more || has_name(known, caller_of(counted->stack)))
            counted->count = 0;
    free(callers.items);
    return !has_more;
}

struct progress {
    bool *used;    /* by mark of the baseline */
    bool *matched; /* by finding */
};

/* Matches what is still unmatched. With `crosswise` that is only growth, as if of the family that it is not.
 */
static void match(const struct baseline *baseline, struct verdict *verdict, struct progress done,
                  bool crosswise)
{
    mark_list earlier = {0};
    mark_list later = {0};
    vec_each (mark, &baseline->marks)
        if (!done.used[mark->index])
            *vec_add(&earlier) = *mark;
    vec_each (finding, &verdict->findings) {
        size_t index = (size_t)(finding - verdict->findings.items);
        if (done.matched[index] || (crosswise && finding->kind != FINDING_GROWTH))
            continue;
        enum finding_kind family = finding_family(finding);
        if (crosswise)
            family = family == FINDING_LEAK ? FINDING_GROWTH : FINDING_LEAK;
        struct site_mark mark = mark_from_finding(finding, family);
        mark.level = level_of(finding);
        mark.index = index;
        *vec_add(&later) = mark;
    }
    marks_match(&earlier, &later);
    vec_each (mark, &later) {
        if (!mark->match || !verdict->findings.items)
            continue;
        done.matched[mark->index] = done.used[mark->match->index] = true;
        verdict->baseline.gone--;
        verdict->baseline.known += drop_known_stacks(&verdict->findings.items[mark->index],
                                                     &baseline->callers.items[mark->match->index]);
    }
    free(earlier.items);
    free(later.items);
}

void baseline_apply(const struct baseline *baseline, struct verdict *verdict)
{
    struct progress done = {allocate(baseline->marks.count, sizeof(bool)),
                            allocate(verdict->findings.count, sizeof(bool))};
    verdict->baseline = (struct baseline_use){.given = true, .gone = baseline->marks.count};
    match(baseline, verdict, done, false);
    match(baseline, verdict, done, true);
    free(done.used);
    free(done.matched);
    findings_rank(verdict);
}
