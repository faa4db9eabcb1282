/* What the options say about how recordings are judged, loaded and checked before any program starts. */
#pragma once

#include "analysis/compare/baseline.h"
#include "analysis/verdict/suppressions.h"
#include "cli/options.h"

struct judge {
    const struct options *options;
    struct inquest inquest;
    struct baseline *baseline; /* may be NULL */
};

/* Exits after a mistake, which an output that cannot be written is too. */
struct judge judge_open(const struct options *options);
void judge_close(struct judge *judge);

/* On the files in `paths` whose names start with `prefix`. On failure it is NULL, and `*error` is set. */
struct verdict *judge_files(struct judge *judge, char *const *paths, const char *prefix, char **error);

/* The same for the user's own operands. Exits on failure. */
struct verdict *judge_operands(struct judge *judge, char *const *paths);

void judge_apply_baseline(const struct judge *judge, struct verdict *verdict);

/* So that the next verdict says only what was suppressed in it. */
void judge_forget_suppressed(struct judge *judge);
