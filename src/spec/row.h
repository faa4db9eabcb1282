/* What the parts of the parser of one function's row share. */
#pragma once

#include "spec/parser.h"

struct row {
    struct parser *parser;
    struct scanner *in;
    struct rule *rule;
    unsigned integer_registers, float_registers, stack_words; /* used so far */
    struct operand count;                                     /* the latest one */
    const struct spec_type *owner_type;
    const struct spec_type *host_type;
    text_list names;       /* the rule's is the first */
    size_t own_names;      /* how many of them stand before the parentheses */
    uint8_t replaced_part; /* of a built-in row that this one replaces */
    char alias[TOKEN_MAX];
    unsigned alias_since;
};

/* Until a later count is met, the place of an array that has none before it. */
enum { PLACE_LATER = 0xff };

/* convention.c: where the processor's calling convention puts the next argument. */
struct operand take_integer(struct row *row);
void take_float(struct row *row);
void take_struct(struct row *row, unsigned bytes);
void take_result_address(struct row *row);

/* names.c. The first reads the row's name and sets `rule`, or else returns false after a mistake. */
bool names_begin(struct row *row);
void names_parse_also(struct row *row);
void names_finish(struct row *row);

/* arguments.c */
void parse_arguments(struct row *row);
void parse_effect(struct row *row, enum effect_kind kind, struct operand handle, unsigned flags);
struct effect *add_effect(struct row *row, enum effect_kind kind, const struct spec_type *type,
                          struct operand handle);
void set_once(struct row *row, struct operand *role, struct operand operand, const char *name);
