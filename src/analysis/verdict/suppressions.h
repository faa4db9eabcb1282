/* Leaves out what a user's files name. docs/ci.md gives their form, which extends LeakSanitizer's. */
#pragma once

#include "analysis/verdict/finding.h"

struct suppression {
    char *text; /* the whole line */
    const char *file;
    unsigned line;
    uint32_t kinds; /* a bit for each */
    char *type;     /* a shell pattern, or NULL */
    char *pattern;
    uint64_t count, bytes; /* what it has left out */
};

struct suppressions {
    VEC(struct suppression) lines;
    /* Stacks share most of their frames, and frames their names. */
    struct map
        first_lines; /* a frame's place or a name, with a kind and a type -> 1 + the first line to fit */
};

/* `file` must outlive them. Returns NULL, or a "file:line: cause" for the caller to free. */
char *suppressions_add_file(struct suppressions *suppressions, const char *file);
char *suppressions_add_text(struct suppressions *suppressions, const char *file, const char *text);
void suppressions_free(struct suppressions *suppressions);

/*
 * Whether a line fits, in which case that line counts it. `suppressions` may be NULL. No line may be added
 * afterwards, and no stack freed.
 */
bool suppressions_apply(struct suppressions *suppressions, const struct finding *like,
                        struct counted_stack counted);

/* All that they have left out, without a stack. `suppressions` may be NULL. */
struct counted_stack suppressions_total(const struct suppressions *suppressions);

void suppressions_forget_counts(struct suppressions *suppressions);
