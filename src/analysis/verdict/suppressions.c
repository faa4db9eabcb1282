#include "analysis/verdict/suppressions.h"

#include "base/text_file.h"

#include <fnmatch.h>
#include <string.h>

static char *trimmed(const char *start, size_t length)
{
    const char *end = start + length;
    for (size_t blank; start < end && (blank = text_blank_length(start));)
        start += blank;
    const char *last = start;
    for (const char *at = start; at < end;) {
        size_t blank = text_blank_length(at);
        at += MAX(blank, 1);
        last = blank ? last : at;
    }
    return copy_text_part(start, (size_t)(last - start));
}

static uint32_t kinds_named(const char *name)
{
    if (strcmp(name, "leak") == 0)
        return 1U << FINDING_LEAK | 1U << FINDING_HELD | 1U << FINDING_GROWTH;
    for (unsigned kind = 0; kind < FINDING_KINDS; kind++)
        if (strcmp(name, finding_kind_names[kind]) == 0)
            return 1U << kind;
    return strcmp(name, "any") == 0 ? UINT32_MAX : 0;
}

/* KIND:PATTERN or KIND(TYPE):PATTERN. Returns NULL, or the cause. */
static char *parse_line(struct suppression *line)
{
    const char *text = line->text;
    const char *colon = strchr(text, ':');
    if (!colon)
        return format("expected 'leak:PATTERN' or 'KIND(TYPE):PATTERN', not '%s'", text);
    size_t length = strcspn(text, "(:");
    char *kind = trimmed(text, length);
    line->kinds = kinds_named(kind);
    char *cause =
        line->kinds
            ? NULL
            : format("unknown kind '%s'; use 'leak', 'any', or a finding's kind such as 'double-release'",
                     kind);
    free(kind);
    if (cause)
        return cause;
    if (text[length] == '(') {
        char *rest = trimmed(text + length + 1, (size_t)(colon - text) - length - 1);
        size_t inside = strcspn(rest, ")");
        line->type = strcmp(rest + inside, ")") == 0 ? trimmed(rest, inside) : NULL;
        free(rest);
        if (!line->type || !*line->type)
            return copy_text("expected a type and ')' before the colon, as in 'leak(cl_event):PATTERN'");
    }
    line->pattern = trimmed(colon + 1, strlen(colon + 1));
    return *line->pattern ? NULL : copy_text("the pattern is empty; '*' matches every stack");
}

char *suppressions_add_text(struct suppressions *suppressions, const char *file, const char *text)
{
    for (unsigned number = 1; *text; number++) {
        size_t length = strcspn(text, "\r\n");
        char *content = trimmed(text, length);
        text += length + (strncmp(text + length, "\r\n", 2) == 0 ? 2 : text[length] != '\0');
        if (!*content || *content == '#') {
            free(content);
            continue;
        }
        struct suppression *line = vec_add(&suppressions->lines);
        *line = (struct suppression){.text = content, .file = file, .line = number};
        char *cause = parse_line(line);
        if (cause) {
            char *error = format("%s:%u: %s", file, number, cause);
            free(cause);
            return error;
        }
    }
    return NULL;
}

char *suppressions_add_file(struct suppressions *suppressions, const char *file)
{
    char *text;
    char *error = text_file_read(file, &text);
    if (!error)
        error = suppressions_add_text(suppressions, file, text);
    free(text);
    return error;
}

void suppressions_free(struct suppressions *suppressions)
{
    vec_each (line, &suppressions->lines) {
        free(line->text);
        free(line->type);
        free(line->pattern);
    }
    free(suppressions->lines.items);
    map_clear(&suppressions->first_lines);
}

/* As LeakSanitizer's: anywhere in the text, with * for anything, and ^ and $ for its ends. */
static bool fits(const char *pattern, size_t size, const char *text)
{
    if (!text || !size)
        return false;
    const char *end = pattern + size;
    bool at_start = *pattern == '^';
    pattern += at_start;
    bool at_end = end > pattern && end[-1] == '$';
    end -= at_end;
    for (size_t left = strlen(text);; at_start = false) {
        const char *star = memchr(pattern, '*', (size_t)(end - pattern));
        size_t length = (size_t)((star ? star : end) - pattern);
        const char *found = length > left     ? NULL
                            : !star && at_end ? text + left - length
                                              : memmem(text, left, pattern, length);
        if (!found || (at_start && found != text) || memcmp(found, pattern, length) != 0)
            return false;
        if (!star)
            return true;
        left -= (size_t)(found - text) + length;
        text = found + length;
        pattern = star + 1;
    }
}

/* LeakSanitizer's names of C++ functions have their parameters, and caulk's do not. */
static bool fits_function(const char *pattern, const char *function)
{
    const char *parameters = strrchr(pattern, '(');
    if (fits(pattern, strlen(pattern), function))
        return true;
    if (!parameters || parameters == pattern)
        return false;
    char *name = format("%.*s$", (int)(parameters - pattern), pattern);
    bool fitting = fits(name, strlen(name), function);
    free(name);
    return fitting;
}

enum subject { SUBJECT_FRAME, SUBJECT_FUNCTION, SUBJECT_OTHER_NAME };

struct search {
    struct suppressions *suppressions;
    const struct finding *like;
    uint64_t seed; /* a hash of its kind and type */
};

/* These two count lines from 1, and give one more than the last if none fits. */
static size_t first_for_name(const struct search *search, enum subject subject, const char *name)
{
    struct suppressions *suppressions = search->suppressions;
    uint64_t key = hash_text(search->seed + !name, name);
    size_t number = map_get(&suppressions->first_lines, key, subject);
    if (number)
        return number;
    for (number = 1; number <= suppressions->lines.count; number++) {
        const struct suppression *line = &suppressions->lines.items[number - 1];
        if (line->kinds >> search->like->kind & 1 &&
            (subject == SUBJECT_FUNCTION ? fits_function(line->pattern, name)
                                         : fits(line->pattern, strlen(line->pattern), name)) &&
            (!line->type || fnmatch(line->type, search->like->type, 0) == 0))
            break;
    }
    map_set(&suppressions->first_lines, key, subject, number);
    return number;
}

static size_t first_for_frame(const struct search *search, const struct frame *frame)
{
    uint64_t key = hash_mix(search->seed, (uintptr_t)frame->place);
    size_t number = map_get(&search->suppressions->first_lines, key, SUBJECT_FRAME);
    if (number)
        return number;
    size_t by_function = first_for_name(search, SUBJECT_FUNCTION, frame->place->function);
    size_t by_file = first_for_name(search, SUBJECT_OTHER_NAME, frame->place->file);
    size_t by_module =
        first_for_name(search, SUBJECT_OTHER_NAME, frame->binary ? binary_path(frame->binary) : NULL);
    number = MIN(by_function, MIN(by_file, by_module));
    map_set(&search->suppressions->first_lines, key, SUBJECT_FRAME, number);
    return number;
}

bool suppressions_apply(struct suppressions *suppressions, const struct finding *like,
                        struct counted_stack counted)
{
    if (!suppressions)
        return false;
    struct search search = {suppressions, like, hash_text(like->kind, like->type)};
    size_t first = first_for_name(&search, SUBJECT_OTHER_NAME, counted.stack->call);
    vec_each (frame, &counted.stack->frames) {
        size_t number = first_for_frame(&search, frame);
        first = MIN(first, number);
    }
    if (first > suppressions->lines.count)
        return false;
    suppressions->lines.items[first - 1].count += counted.count;
    suppressions->lines.items[first - 1].bytes += counted.bytes;
    return true;
}

struct counted_stack suppressions_total(const struct suppressions *suppressions)
{
    struct counted_stack total = {0};
    for (size_t i = 0; suppressions && i < suppressions->lines.count; i++) {
        total.count += suppressions->lines.items[i].count;
        total.bytes += suppressions->lines.items[i].bytes;
    }
    return total;
}

void suppressions_forget_counts(struct suppressions *suppressions)
{
    vec_each (line, &suppressions->lines)
        line->count = line->bytes = 0;
}
