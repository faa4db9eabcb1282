/*
 * The rule table: the .api files in the form that the agent interprets.
 *
 * It is one block without pointers, which the launcher writes and every watched process maps. It passes
 * only between parts of one build and is no stored format.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { RULES_LAYOUT = 1, RULES_MAX = 8192 };

/* Where a value of a call is found. */
enum operand_place {
    PLACE_NONE,
    PLACE_ARGUMENT,
    PLACE_FIELD, /* in the struct that an argument points to */
    PLACE_RESULT,
};

/* A call's integer arguments are numbered words: first those in registers, then those on the stack. */
enum { REGISTER_WORDS = 6, FLOAT_REGISTERS = 8, STACK_WORDS_MAX = 200 };

struct operand {
    uint8_t place;
    uint8_t word;
    uint16_t offset;
};

enum effect_kind { EFFECT_NEW, EFFECT_RETAIN, EFFECT_RELEASE, EFFECT_EMPTY };

/* One thing that a call does to a handle, or to an array of them if there is a `count`. */
struct effect {
    uint8_t kind;
    bool optional; /* the caller may decline the new handle */
    uint16_t type;
    uint32_t label; /* text: the type's name in reports */
    struct operand handle;
    struct operand count;
};

enum result_kind {
    RESULT_IGNORED,
    RESULT_STATUS,
    RESULT_PARTIAL, /* a status, but a failed call may still have made some of its handles */
    RESULT_POINTER, /* NULL is failure */
    RESULT_FUNCTION,
};

/* Besides an API's functions, the agent watches a few of libc's. */
enum rule_kind { RULE_API, RULE_EXIT, RULE_EXEC };

struct rule {
    uint32_t name; /* text */
    uint32_t hash; /* of the name, by rules_hash */
    uint32_t first_effect;
    uint8_t effect_count;
    uint8_t effect_kinds; /* a bit for each enum effect_kind present */
    uint8_t kind;
    uint8_t result;
    bool is_work;        /* advances the clock of histories */
    uint8_t stack_words; /* arguments on the stack */
    uint8_t spare_words; /* more to pass on if they can be read, in case the row is too short */
    struct operand size;
    struct operand owner;
    struct operand out_count;
    struct operand unless;
    struct operand subject;     /* the name that is looked up, or the program that is executed */
    struct operand environment; /* RULE_EXEC */
};

enum type_flags {
    TYPE_REPEATS = 1,   /* two live handles may have one value */
    TYPE_PERMANENT = 2, /* some values are never created, and retaining those has no effect */
    TYPE_OWNS = 4,
    TYPE_OWNED = 8,
};

struct handle_type {
    uint32_t api;      /* text */
    uint32_t releaser; /* text: the function to advise, or 0 */
    uint16_t owner;    /* with TYPE_OWNED, the type whose handles own these */
    uint16_t flags;
};

/* The members after `rule_count` are offsets from the table's start. So is a text. */
struct rule_table {
    uint32_t layout;
    uint32_t rule_count;
    uint32_t rules; /* sorted by hash */
    uint32_t effects;
    uint32_t types;
    uint32_t lifetime_prefixes; /* texts end to end, and then an empty one */
};

static inline const char *rules_text(const struct rule_table *table, uint32_t offset)
{
    return (const char *)table + offset;
}

static inline const struct rule *rules_all(const struct rule_table *table)
{
    return (const void *)rules_text(table, table->rules);
}

static inline const struct effect *rules_effects(const struct rule_table *table)
{
    return (const void *)rules_text(table, table->effects);
}

static inline const struct handle_type *rules_types(const struct rule_table *table)
{
    return (const void *)rules_text(table, table->types);
}

static inline bool rule_has(const struct rule *rule, enum effect_kind kind)
{
    return rule->effect_kinds & (1U << kind);
}

/* The hash of ELF's DT_GNU_HASH, so that a rule can be looked up in a library without hashing again. */
static inline uint32_t rules_hash(const char *name)
{
    uint32_t hash = 5381;
    for (; *name; name++)
        hash = hash * 33 + (unsigned char)*name;
    return hash;
}

static inline const struct rule *rules_find(const struct rule_table *table, const char *name)
{
    const struct rule *rules = rules_all(table);
    uint32_t hash = rules_hash(name);
    uint32_t low = 0;
    for (uint32_t high = table->rule_count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (rules[middle].hash < hash)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < table->rule_count && rules[low].hash == hash; low++)
        if (strcmp(rules_text(table, rules[low].name), name) == 0)
            return &rules[low];
    return NULL;
}
