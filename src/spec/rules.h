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

enum { RULES_LAYOUT = 2, RULES_MAX = 8192 };

/* Where a value of a call is found. */
enum operand_place {
    PLACE_NONE,
    PLACE_ARGUMENT,
    PLACE_FIELD, /* in the struct that an argument points to */
    PLACE_RESULT,
};

enum { REGISTER_WORDS = 6, FLOAT_REGISTERS = 8, STACK_WORDS_MAX = 200 };

/* Words of the thunk's frame, so that reading an operand takes no branch. An absent one reads as 0. */
enum { WORD_ZERO, WORD_RESULT, WORD_REGISTERS, WORD_STACK = 20 };

struct operand {
    uint8_t place;
    uint8_t word;
    uint16_t offset;
};

enum effect_kind {
    EFFECT_NEW,
    EFFECT_RETAIN,
    EFFECT_RELEASE,
    EFFECT_EMPTY,
    EFFECT_USE,
    EFFECT_KEEP,    /* a use after which the library may hand the handle back at any time */
    EFFECT_BORROW,  /* a handle comes back that the caller does not own */
    EFFECT_CONTAIN, /* the call's new handle will destroy these */
};

enum effect_flags {
    EFFECT_INDIRECT = 1, /* the operand points to the handle or handles */
    EFFECT_OPTIONAL = 2, /* the caller may decline the new handle */
    EFFECT_LASTING = 4,  /* the new handle survives a reset */
    EFFECT_PLAIN = 16,   /* one 64-bit handle in an argument or the result */
    EFFECT_ARENA = 8,    /* while the thread has an arena, the new handle is the arena's */
};

/* One thing that a call does to a handle, or to an array of them if there is a `count`. */
struct effect {
    uint8_t kind;
    uint8_t flags;
    uint16_t type;
    uint16_t alternative; /* another type that a release accepts, or the same */
    uint32_t label;       /* text: the type's name in reports */
    struct operand handle;
    struct operand count;
};

enum result_kind {
    RESULT_IGNORED,
    RESULT_STATUS,
    RESULT_PARTIAL, /* a status, but a failed call may still have made some of its handles */
    RESULT_POINTER, /* NULL is failure */
};

enum rule_kind {
    RULE_API,
    RULE_ALIAS, /* no function, but a name under which a look-up with a version finds one */
    RULE_EXIT,  /* the agent also watches a few of libc's functions */
    RULE_EXEC,
};

/* What a successful call does to the thread's current device or context, and to what lives there. */
enum rule_verbs {
    VERB_SELECTS = 1,
    VERB_PUSHES = 2,
    VERB_POPS = 4,
    VERB_HOLDS = 8,
    VERB_DROPS = 16,
    VERB_RESETS = 32,
    VERB_NAMES = 64,
    VERB_BEGINS_ARENA = 128,
    VERB_ENDS_ARENA = 256,
    VERB_LENDS = 512, /* the call that ends this arena hands back nothing new */
};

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
    bool wraps_nested;   /* a look-up whose results are wrapped even for a library's own use */
    uint16_t verbs;
    uint16_t api;
    int32_t other_success; /* a status besides 0 */
    int32_t tolerated;     /* a status with which a release fails through no fault of the program */
    uint32_t blind_spot;   /* text, or 0 */
    uint32_t target;       /* RULE_ALIAS: the text of the function meant */
    uint32_t since;        /* and from which version */
    struct operand size, times;
    struct operand owner;
    struct operand host;   /* a handle on which the others live */
    struct operand device; /* or a device's number */
    struct operand out_count;
    struct operand unless;
    struct operand subject;     /* the name that is looked up, or the program that is executed */
    struct operand version;     /* of a look-up */
    struct operand function;    /* where a look-up's answer comes back */
    struct operand environment; /* RULE_EXEC */
};

enum type_flags {
    TYPE_REPEATS = 1,   /* two live handles may have one value */
    TYPE_PERMANENT = 2, /* some values are never seen created; retaining or releasing those is no fault */
    TYPE_OWNS = 4,
    TYPE_OWNED = 8,
    TYPE_LINGERS = 16,   /* others keep it alive, so it can be used after its last release */
    TYPE_NARROW = 32,    /* a 32-bit integer, for which 0 is a value like any other */
    TYPE_SCOPED = 64,    /* it lives on the thread's current device or context */
    TYPE_HOSTS = 128,    /* what lives on it ends with it */
    TYPE_CONTAINS = 256, /* it destroys its members */
};

struct handle_type {
    uint32_t api_name; /* text */
    uint32_t releaser; /* text: the function to advise, or 0 */
    uint16_t owner;    /* with TYPE_OWNED, the type whose handles own these */
    uint16_t flags;
    uint16_t api;
    uint16_t reserved;
};

/* The members after the counts are offsets from the table's start. So is a text. */
struct rule_table {
    uint32_t layout;
    uint32_t rule_count;
    uint32_t type_count;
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

/* Given a version other than 0, a name with aliases means the latest of them that is not newer. */
static inline const struct rule *rules_find(const struct rule_table *table, const char *name,
                                            uint32_t version)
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
    const struct rule *own = NULL;
    const struct rule *alias = NULL;
    bool versioned = false;
    for (const struct rule *rule = rules + low; rule < rules + table->rule_count && rule->hash == hash;
         rule++) {
        if (strcmp(rules_text(table, rule->name), name) != 0)
            continue;
        versioned |= version && rule->kind == RULE_ALIAS;
        if (rule->kind != RULE_ALIAS)
            own = rule;
        else if (rule->since <= version && (!alias || rule->since > alias->since))
            alias = rule;
    }
    return alias ? rules_find(table, rules_text(table, alias->target), 0) : versioned ? NULL : own;
}
