#include "analysis/compare/baseline_file.h"

#include "base/json_stream.h"

#include <string.h>

enum { SCHEMA = 1, FINDINGS_MAX = 2000000, FRAMES_MAX = 64000000, RECENT_FRAMES = 1 << 16 };

/* Stands between the functions of two stacks. */
#define END_OF_STACK UINT64_MAX

struct reading {
    struct json_stream stream;
    struct baseline *baseline;
    size_t frame_count;
    /* Most frames are written many times over, and are parsed once. */
    struct recent_frame {
        uint64_t text, function;
    } recent[RECENT_FRAMES];
};

/* A finding without its stacks, of which only the callers matter. */
struct draft {
    json_t *object;
    json_t *first_frame;
    name_set functions; /* of the stacks that came before the site was known, in their order */
    name_set callers;
};

static int by_value(const void *a, const void *b)
{
    return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

void name_set_settle(name_set *names)
{
    size_t kept = 0;
    vec_sort(names, by_value);
    vec_each (name, names)
        if (!kept || *name != names->items[kept - 1])
            names->items[kept++] = *name;
    names->count = kept;
}

bool name_set_has(const name_set *names, uint64_t name)
{
    return names->count && bsearch(&name, names->items, names->count, sizeof name, by_value);
}

static const char *text_in(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static uint64_t number_in(const json_t *object, const char *key)
{
    return (uint64_t)MAX(json_integer_value(json_object_get(object, key)), 0);
}

static uint64_t function_of(const json_t *frame)
{
    return hash_text(0, text_in(frame, "function"));
}

static void read_frame(struct reading *reading, struct draft *draft)
{
    struct json_piece piece = json_stream_take(&reading->stream);
    uint64_t text = hash_bytes(0, piece.text, piece.length);
    struct recent_frame *recent = &reading->recent[text % RECENT_FRAMES];
    if (recent->text != text || !draft->first_frame) {
        json_t *frame = json_stream_parse(&reading->stream, piece);
        *recent = (struct recent_frame){text, function_of(frame)};
        if (draft->first_frame)
            json_decref(frame);
        else
            draft->first_frame = frame;
    }
    *vec_add(&draft->functions) = recent->function;
}

static void count_frame(struct reading *reading)
{
    if (++reading->frame_count > FRAMES_MAX)
        json_stream_refuse(&reading->stream, reading->stream.line, "it has more frames than the limit of %d",
                           FRAMES_MAX);
}

static void take_callers(struct draft *draft, const json_t *site)
{
    uint64_t own = function_of(site);
    const uint64_t *functions = draft->functions.items;
    for (size_t at = 0; at < draft->functions.count; at++) {
        while (functions[at] != END_OF_STACK && functions[at] != own)
            at++;
        bool has_caller = functions[at] != END_OF_STACK && functions[at + 1] != END_OF_STACK;
        *vec_add(&draft->callers) = has_caller ? functions[at + 1] : function_of(NULL);
        while (functions[at] != END_OF_STACK)
            at++;
    }
    free(draft->functions.items);
    draft->functions = (name_set){0};
}

static void read_stack(struct reading *reading, struct draft *draft)
{
    struct json_stream *stream = &reading->stream;
    bool is_object = json_stream_enter(stream, '{');
    for (char *key = NULL; is_object && json_stream_member(stream, &key);) {
        if (strcmp(key, "frames") != 0)
            json_stream_skip(stream);
        else if (json_stream_enter(stream, '['))
            for (; json_stream_item(stream); count_frame(reading))
                read_frame(reading, draft);
    }
    count_frame(reading);
    *vec_add(&draft->functions) = END_OF_STACK;
    const json_t *site = json_object_get(draft->object, "site");
    if (site)
        take_callers(draft, site);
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
static const char *add_finding(struct baseline *baseline, struct draft *draft)
{
    const json_t *finding = draft->object;
    const json_t *site = json_object_get(finding, "site");
    site = site ? site : draft->first_frame;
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
    mark.level = baseline_level(&like);
    mark.index = baseline->marks.count;
    *vec_add(&baseline->marks) = mark;
    take_callers(draft, site);
    name_set_settle(&draft->callers);
    *vec_add(&baseline->callers) = draft->callers;
    draft->callers = (name_set){0};
    return NULL;
}

static bool is_needed(const char *key)
{
    static const char *const keys[] = {"kind", "severity", "growing", "trend", "api",
                                       "type", "call",     "count",   "bytes", "site"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(key, keys[i]) == 0)
            return true;
    return false;
}

/* Returns NULL, or the mistake of a finding that is sound JSON. */
static char *read_finding(struct reading *reading)
{
    struct json_stream *stream = &reading->stream;
    struct draft draft = {.object = json_object()};
    bool is_object = json_stream_enter(stream, '{');
    unsigned line = stream->line;
    for (char *key = NULL; is_object && json_stream_member(stream, &key);) {
        if (is_needed(key))
            json_object_set_new(draft.object, key, json_stream_parse(stream, json_stream_take(stream)));
        else if (strcmp(key, "stacks") != 0)
            json_stream_skip(stream);
        else if (json_stream_enter(stream, '['))
            while (json_stream_item(stream))
                read_stack(reading, &draft);
    }
    const char *cause = add_finding(reading->baseline, &draft);
    json_decref(draft.object);
    json_decref(draft.first_frame);
    free(draft.functions.items);
    free(draft.callers.items);
    return cause ? format("%s:%u: %s", stream->path, line, cause) : NULL;
}

/* Returns NULL, or the first finding's mistake. That waits, since the file may prove to be no report. */
static char *read_findings(struct reading *reading)
{
    char *first = NULL;
    for (size_t count = 1; json_stream_item(&reading->stream); count++) {
        char *mistake = read_finding(reading);
        if (first)
            free(mistake);
        else
            first = mistake;
        if (count > FINDINGS_MAX)
            json_stream_refuse(&reading->stream, reading->stream.line,
                               "it has more findings than the limit of %d", FINDINGS_MAX);
    }
    return first;
}

static char *read_report(struct reading *reading)
{
    struct json_stream *stream = &reading->stream;
    json_int_t schema = 0;
    bool has_findings = false;
    char *mistake = NULL;
    bool is_object = json_stream_enter(stream, '{');
    for (char *key = NULL; is_object && json_stream_member(stream, &key);) {
        if (strcmp(key, "schema") == 0) {
            json_t *value = json_stream_parse(stream, json_stream_take(stream));
            schema = json_integer_value(value);
            json_decref(value);
        } else if (has_findings || strcmp(key, "findings") != 0) {
            json_stream_skip(stream);
        } else if ((has_findings = json_stream_enter(stream, '['))) {
            mistake = read_findings(reading);
        }
    }
    if (!has_findings || schema <= 0)
        json_stream_refuse(
            stream, 1, "not a report of caulk's, which has 'schema' and 'findings'; make one with --json");
    else if (schema > SCHEMA)
        json_stream_refuse(stream, 1, "its schema needs a newer caulk");
    char *error = json_stream_close(stream);
    if (error)
        free(mistake);
    return error ? error : mistake;
}

char *baseline_read(const char *path, struct baseline **baseline)
{
    struct reading *reading = allocate(1, sizeof *reading);
    reading->stream = json_stream_open(path);
    reading->baseline = allocate(1, sizeof *reading->baseline);
    char *error = read_report(reading);
    if (error)
        baseline_free(reading->baseline);
    else
        *baseline = reading->baseline;
    free(reading);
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
