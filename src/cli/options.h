/* The options of all commands. */
#pragma once

#include "analysis/verdict.h"
#include "spec/spec.h"

enum option_group { OPTIONS_RECORD = 1, OPTIONS_SPEC = 2, OPTIONS_REPORT = 4 };

struct usage {
    const char *synopsis;
    const char *description;
    unsigned groups;
    bool runs_program; /* its first operand ends the options */
};

struct options {
    const char *output;
    const char *json;
    enum severity fail_on;
    bool verbose;
    text_list specs;
    text_list skipped_frames;
    char **operands; /* ends with NULL */
};

/* Exits after --help or a mistake. */
struct options options_parse(const struct usage *usage, int count, char **arguments);
void options_free(struct options *options);

/* The built-in APIs and those of --spec. Exits after a mistake. */
struct spec *options_load_spec(const struct options *options);
