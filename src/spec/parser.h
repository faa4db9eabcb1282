/* What the two halves of the .api parser share: declarations.c reads the file, row.c one function's row. */
#pragma once

#include "spec/scanner.h"
#include "spec/spec.h"

struct parser {
    struct scanner in;
    struct spec *spec;
    size_t api;      /* the index of the API being read */
    bool knows_work; /* some row of the file is marked as work */
    bool frozen;     /* the rows from here on are of functions that will never take more arguments */
    bool in_condition;
    bool skipping; /* the lines of a condition that does not hold */
};

/* Reads the name of a declared type. Returns NULL after a mistake. */
struct spec_type *parse_type_name(struct parser *parser);

/* Reads an optional "as NAME", and returns the name's text or else `otherwise`. */
uint32_t parse_label(struct parser *parser, uint32_t otherwise);

/* Reads the status after "fails". */
int32_t parse_failure(struct parser *parser);

/* The current token is the name. */
void parse_row(struct parser *parser, enum rule_kind kind);
