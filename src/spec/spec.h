/* A spec: the APIs that caulk knows, read from .api files. docs/api-files.md gives the grammar. */
#pragma once

#include "base/memory.h"
#include "formats/rules.h"

struct spec_api {
    char *name;
    char *covers; /* may be NULL, as may `tested` */
    char *tested;
    text_list runtimes; /* the names of its libraries, as far as every version shares them */
    uint32_t stored_name;
    int32_t tolerated;
    int32_t failure;
    size_t function_count;
    size_t type_count;
};

struct spec_type {
    char *name;
    uint32_t label;
    struct handle_type compiled;
};

struct spec {
    VEC(struct spec_api) apis;
    VEC(struct spec_type) types;
    VEC(struct rule) rules;
    VEC(struct effect) effects;
    VEC(char) texts;       /* what a rule table starts with, so that an offset here is one there */
    size_t built_in_texts; /* how much of that the built-in files have stored */
    text_list lifetime_prefixes;
    uint32_t layer_function;
    uint32_t class_pattern_count; /* the user's */
    bool torch_cpu;
    struct map rules_by_name;
    struct map types_by_name;
};

/* A spec of the APIs that ship with caulk. `torch_cpu` is what "if torch_cpu" asks. */
struct spec *spec_new(bool torch_cpu);
void spec_free(struct spec *spec);

/*
 * Adds a user's file. Returns NULL, or a "file:line: cause" for the caller to free, after which the spec
 * is good only for freeing.
 */
char *spec_add_file(struct spec *spec, const char *path);

/* The same for text in memory. */
char *spec_add_text(struct spec *spec, const char *file, const char *text);

/* Tracks the Objective-C classes that fit. There may be up to CLASS_PATTERNS_MAX. */
void spec_add_class_pattern(struct spec *spec, const char *pattern);

/* The table for the agent, for the caller to free. */
struct rule_table *spec_compile(const struct spec *spec, size_t *size);

/* For the parser: stores a text and returns its offset. */
uint32_t spec_store_text(struct spec *spec, const char *text);

/* For the parser: adds an empty rule, or returns NULL if the function has one. */
struct rule *spec_add_rule(struct spec *spec, const char *name);

/* For the parser: adds a rule that is no function's, and whose name may come again. */
struct rule *spec_add_marker(struct spec *spec, enum rule_kind kind, const char *name);

/* For the parser: from version `since`, a look-up of `name` gives the function with the text `target`. */
void spec_add_alias(struct spec *spec, const char *name, uint32_t since, uint32_t target);
