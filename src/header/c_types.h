/* C's types, read from the names that clang prints for them. */
#pragma once

#include "base/memory.h"

#include <jansson.h>

enum c_kind { C_VOID, C_BOOL, C_INTEGER, C_FLOAT, C_POINTER, C_ARRAY, C_FUNCTION, C_RECORD };

/* A parameter, or a field. */
struct c_member {
    const char *name; /* may be empty */
    const struct c_type *type;
    long offset; /* of a field, once it is measured, or -1 */
};

struct c_record {
    const char *spelling;      /* how C names it */
    const json_t *declaration; /* NULL if it is opaque */
    long size;                 /* 0 until it is measured */
    VEC(struct c_member) fields;
};

struct c_type {
    char *written;
    const char *name; /* the outermost typedef or tag that it is, or NULL */
    enum c_kind kind;
    unsigned size; /* but for a record or an array */
    bool is_const;
    const struct c_type *target; /* what it points to, or holds; a function's result */
    const struct c_type *alias;  /* what the typedef stands for */
    const json_t *enumerators;
    struct c_record *record;
    VEC(struct c_member) parameters;
};

/* All zeroes is an empty set. What it returns lives until it is freed. */
struct c_types {
    json_t *declarations; /* by typedef name, or by "struct TAG" and the like */
    VEC(struct c_type *) all;
    struct map by_text;
};

/* Learns a typedef, struct, union or enum. `previous` is the declaration before it, or NULL. */
void c_types_declare(struct c_types *types, json_t *declaration, json_t *previous);

const struct c_type *c_types_find(struct c_types *types, const char *written);
void c_types_free(struct c_types *types);

/* Reads a record's fields, unless that has been done. */
void c_types_read_fields(struct c_types *types, struct c_record *record);

/* Whether it is that typedef, or stands for it. */
bool c_type_is(const struct c_type *type, const char *name);

static inline const char *node_text(const json_t *node, const char *key)
{
    const char *text = json_string_value(json_object_get(node, key));
    return text ? text : "";
}

static inline const char *node_type(const json_t *node)
{
    return node_text(json_object_get(node, "type"), "qualType");
}
