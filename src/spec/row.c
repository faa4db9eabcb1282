/* Turns one function's row into a rule and its effects. */
#include "spec/parser.h"

/* Another version of a library may take more arguments, and a row may write '_' for a struct. */
enum { SPARE_WORDS = 32 };

struct row {
    struct parser *parser;
    struct scanner *in;
    struct rule *rule;
    unsigned integer_registers, float_registers, stack_words; /* used so far */
    struct operand count;                                     /* the latest one */
    const struct spec_type *owner_type;
    const struct spec_type *host_type;
    text_list other_names;
    char alias[TOKEN_MAX];
    unsigned alias_since;
};

/* The next three follow the System V x86-64 calling convention. */

static uint8_t take_stack_words(struct row *row, unsigned words)
{
    unsigned first = row->stack_words;
    row->stack_words += words;
    if (row->stack_words > STACK_WORDS_MAX)
        scanner_error(row->in, "the arguments take more than %d bytes of stack", STACK_WORDS_MAX * 8);
    return (uint8_t)(WORD_STACK + first);
}

static struct operand take_integer(struct row *row)
{
    bool in_register = row->integer_registers < REGISTER_WORDS;
    uint8_t word =
        in_register ? (uint8_t)(WORD_REGISTERS + row->integer_registers++) : take_stack_words(row, 1);
    return (struct operand){PLACE_ARGUMENT, word, 0};
}

static void take_float(struct row *row)
{
    if (row->float_registers++ >= FLOAT_REGISTERS)
        take_stack_words(row, 1);
}

static void parse_struct_by_value(struct row *row)
{
    unsigned bytes = scanner_number(row->in, "the struct's size in bytes", STACK_WORDS_MAX * 8);
    if (bytes <= 16)
        scanner_error(row->in,
                      "a struct of up to 16 bytes goes in registers; write '_' or 'float' for each 8");
    take_stack_words(row, (bytes + 7) / 8);
}

static void set_once(struct row *row, struct operand *role, struct operand operand, const char *name)
{
    if (role->place != PLACE_NONE)
        scanner_error(row->in, "a row can have only one '%s'", name);
    *role = operand;
}

/* Until a later count is met, the place of an array that has none before it. */
enum { PLACE_LATER = 0xff };

static struct effect *add_effect(struct row *row, enum effect_kind kind, const struct spec_type *type,
                                 struct operand handle)
{
    struct spec *spec = row->parser->spec;
    uint16_t index = (uint16_t)(type - spec->types.items);
    if (row->rule->effect_count++ == UINT8_MAX)
        scanner_error(row->in, "the row has more than %d handles", UINT8_MAX);
    row->rule->effect_kinds |= (uint8_t)(1U << kind);
    struct effect *effect = vec_add(&spec->effects);
    effect->kind = (uint8_t)kind;
    effect->type = effect->alternative = index;
    effect->label = type->label;
    effect->handle = handle;
    return effect;
}

static void parse_effect(struct row *row, enum effect_kind kind, struct operand handle, unsigned flags)
{
    static const struct keyword options[] = {{"lasting", EFFECT_LASTING}, {"arena", EFFECT_ARENA}, {NULL, 0}};
    struct scanner *in = row->in;
    if (scanner_accept(in, "*"))
        flags |= EFFECT_INDIRECT;
    struct spec_type *type = parse_type_name(row->parser);
    if (!type)
        return;
    struct effect *effect = add_effect(row, kind, type, handle);
    const struct spec_type *other =
        kind == EFFECT_RELEASE && scanner_accept(in, "or") ? parse_type_name(row->parser) : NULL;
    if (other)
        effect->alternative = (uint16_t)(other - row->parser->spec->types.items);
    if (handle.place != PLACE_RESULT && scanner_accept(in, "[")) {
        flags |= EFFECT_INDIRECT;
        effect->count = row->count.place ? row->count : (struct operand){.place = PLACE_LATER};
        scanner_expect(in, "]");
    }
    effect->label = parse_label(row->parser, type->label);
    for (unsigned option; kind == EFFECT_NEW && (option = scanner_keyword(in, options));)
        flags |= option;
    effect->flags = (uint8_t)flags;
    if (kind == EFFECT_EMPTY && !(type->compiled.flags & TYPE_OWNS))
        scanner_error(in, "'%s' cannot be emptied: no type is declared 'in %s'", type->name, type->name);
    if (kind == EFFECT_RELEASE && !type->compiled.releaser)
        type->compiled.releaser = row->rule->name;
}

static void take_count(struct row *row, struct operand count)
{
    const struct spec *spec = row->parser->spec;
    row->count = count;
    for (size_t i = row->rule->first_effect; i < spec->effects.count; i++)
        if (spec->effects.items[i].count.place == PLACE_LATER)
            spec->effects.items[i].count = count;
}

static void parse_host(struct row *row, struct operand operand)
{
    struct spec_type *type = parse_type_name(row->parser);
    set_once(row, &row->rule->host, operand, "on");
    if (type)
        type->compiled.flags |= TYPE_HOSTS;
    row->host_type = type;
}

/* The entries that can be an argument or a field alike. */
static bool parse_value(struct row *row, struct operand operand)
{
    /* Each is 1 + its kind. */
    static const struct keyword effects[] = {
        {"use", 1 + EFFECT_USE},     {"retain", 1 + EFFECT_RETAIN}, {"release", 1 + EFFECT_RELEASE},
        {"empty", 1 + EFFECT_EMPTY}, {"keep", 1 + EFFECT_KEEP},     {"contain", 1 + EFFECT_CONTAIN},
        {"adopt", 1 + EFFECT_NEW},   {"lend", 1 + EFFECT_BORROW},   {NULL, 0}};
    unsigned effect = scanner_keyword(row->in, effects);
    if (effect) {
        parse_effect(row, effect - 1, operand, 0);
    } else if (scanner_accept(row->in, "new")) {
        parse_effect(row, EFFECT_NEW, operand, EFFECT_INDIRECT);
    } else if (scanner_accept(row->in, "size")) {
        set_once(row, &row->rule->size, operand, "size");
    } else if (scanner_accept(row->in, "times")) {
        set_once(row, &row->rule->times, operand, "times");
    } else if (scanner_accept(row->in, "count")) {
        take_count(row, operand);
    } else if (scanner_accept(row->in, "owner")) {
        set_once(row, &row->rule->owner, operand, "owner");
        row->owner_type = parse_type_name(row->parser);
    } else if (scanner_accept(row->in, "on")) {
        parse_host(row, operand);
    } else if (scanner_accept(row->in, "device")) {
        set_once(row, &row->rule->device, operand, "device");
    } else {
        return false;
    }
    return true;
}

static void parse_fields(struct row *row, struct operand field)
{
    field.place = PLACE_FIELD;
    do {
        field.offset = (uint16_t)scanner_number(row->in, "a field's offset", UINT16_MAX);
        scanner_expect(row->in, ":");
        if (!parse_value(row, field))
            scanner_unexpected(row->in, "what the field is, such as 'size', 'count' or 'owner TYPE'");
    } while (scanner_accept(row->in, ","));
    scanner_expect(row->in, "}");
}

static void parse_integer_argument(struct row *row, struct operand operand)
{
    struct scanner *in = row->in;
    if (scanner_accept(in, "borrow")) {
        parse_effect(row, EFFECT_BORROW, operand, EFFECT_INDIRECT);
    } else if (scanner_accept(in, "optional")) {
        scanner_expect(in, "new");
        parse_effect(row, EFFECT_NEW, operand, EFFECT_INDIRECT | EFFECT_OPTIONAL);
    } else if (scanner_accept(in, "out")) {
        if (scanner_accept(in, "function")) {
            set_once(row, &row->rule->function, operand, "out function");
        } else {
            scanner_expect(in, "count");
            set_once(row, &row->rule->out_count, operand, "out count");
        }
    } else if (scanner_accept(in, "version")) {
        set_once(row, &row->rule->version, operand, "version");
    } else if (scanner_accept(in, "unless")) {
        set_once(row, &row->rule->unless, operand, "unless");
    } else if (scanner_accept(in, "name")) {
        set_once(row, &row->rule->subject, operand, "name");
    } else if (scanner_accept(in, "{")) {
        parse_fields(row, operand);
    } else if (!scanner_accept(in, "_") && !parse_value(row, operand)) {
        scanner_unexpected(in, "an argument such as '_', 'size', 'new TYPE', 'use TYPE' or 'release TYPE'");
    }
}

static void parse_arguments(struct row *row)
{
    scanner_expect(row->in, "(");
    if (scanner_accept(row->in, ")"))
        return;
    do {
        if (scanner_accept(row->in, "float"))
            take_float(row);
        else if (scanner_accept(row->in, "struct"))
            parse_struct_by_value(row);
        else
            parse_integer_argument(row, take_integer(row));
    } while (scanner_accept(row->in, ","));
    if (!scanner_accept(row->in, ")"))
        scanner_unexpected(row->in, "',' or ')'");
}

static enum result_kind parse_result(struct row *row)
{
    const struct operand result = {PLACE_RESULT, WORD_RESULT, 0};
    struct scanner *in = row->in;
    if (!scanner_accept(in, "->") || scanner_accept(in, "_") || scanner_accept(in, "float"))
        return RESULT_IGNORED;
    if (scanner_accept(in, "status")) {
        if (scanner_accept(in, "or"))
            row->rule->other_success = (int32_t)scanner_number(in, "a status", INT32_MAX);
        return scanner_accept(in, "partial") ? RESULT_PARTIAL : RESULT_STATUS;
    }
    if (scanner_accept(in, "function"))
        set_once(row, &row->rule->function, result, "function");
    else if (scanner_accept(in, "new"))
        parse_effect(row, EFFECT_NEW, result, 0);
    else if (scanner_accept(in, "borrow"))
        parse_effect(row, EFFECT_BORROW, result, 0);
    else if (!scanner_accept(in, "pointer"))
        scanner_unexpected(in, "a result: 'status', 'new TYPE', 'pointer', 'function' or '_'");
    return RESULT_POINTER;
}

static void parse_suffixes(struct row *row)
{
    static const struct keyword verbs[] = {{"selects", VERB_SELECTS},
                                           {"pushes", VERB_PUSHES},
                                           {"pops", VERB_POPS},
                                           {"holds", VERB_HOLDS},
                                           {"drops", VERB_DROPS},
                                           {"resets", VERB_RESETS},
                                           {"names", VERB_NAMES},
                                           {"begins_arena", VERB_BEGINS_ARENA},
                                           {"ends_arena", VERB_ENDS_ARENA},
                                           {"lends", VERB_LENDS},
                                           {NULL, 0}};
    struct scanner *in = row->in;
    struct rule *rule = row->rule;
    char text[TOKEN_MAX];
    for (unsigned verb;;) {
        if ((verb = scanner_keyword(in, verbs))) {
            rule->verbs |= (uint16_t)verb;
        } else if (scanner_accept(in, "poll")) {
            rule->is_work = false;
        } else if (scanner_accept(in, "nested")) {
            rule->wraps_nested = true;
        } else if (scanner_accept(in, "blind")) {
            scanner_take(in, TOKEN_STRING, "a sentence in quotation marks", text);
            rule->blind_spot = spec_store_text(row->parser->spec, text);
        } else if (scanner_accept(in, "also")) {
            bool is_suffix = scanner_accept(in, "+");
            scanner_take(in, TOKEN_WORD, "another name of the function", text);
            *vec_add(&row->other_names) =
                format("%s%s", is_suffix ? row->parser->spec->texts.items + rule->name : "", text);
        } else if (scanner_accept(in, "is")) {
            scanner_take(in, TOKEN_WORD, "the name that is looked up", row->alias);
            scanner_expect(in, "from");
            row->alias_since = scanner_number(in, "a version", INT32_MAX);
        } else {
            return;
        }
    }
}

static void finish_row(const struct row *row)
{
    const struct spec *spec = row->parser->spec;
    const struct rule *rule = row->rule;
    if ((rule->function.place == PLACE_NONE) != (rule->subject.place == PLACE_NONE))
        scanner_error(row->in, "a look-up needs both a 'name' argument and '-> function' or 'out function'");
    if (rule_has(rule, EFFECT_CONTAIN) && !rule_has(rule, EFFECT_NEW))
        scanner_error(row->in, "'contain' needs a 'new' container in its row");
    for (size_t i = rule->first_effect; i < spec->effects.count; i++) {
        struct spec_type *type = &spec->types.items[spec->effects.items[i].type];
        struct effect *effect = &spec->effects.items[i];
        if (effect->count.place == PLACE_LATER && effect->kind == EFFECT_BORROW && rule->out_count.place)
            effect->count.place = PLACE_NONE;
        if (effect->count.place == PLACE_LATER)
            scanner_error(row->in, "an array needs a 'count' in its row");
        if (effect->handle.place != PLACE_FIELD && !(effect->flags & EFFECT_INDIRECT) &&
            !(type->compiled.flags & TYPE_NARROW))
            effect->flags |= EFFECT_PLAIN;
        if (effect->kind == EFFECT_NEW && rule_has(rule, EFFECT_CONTAIN))
            type->compiled.flags |= TYPE_CONTAINS;
        const struct spec_type *owner = &spec->types.items[type->compiled.owner];
        bool owned = type->compiled.flags & TYPE_OWNED;
        if (effect->kind == EFFECT_NEW && owned && row->owner_type != owner)
            scanner_error(row->in, "a new %s needs an 'owner %s' in its row", type->name, owner->name);
    }
}

/* Takes a copy, since adding a rule moves the others. */
static void add_names(struct row *row, struct rule rule)
{
    struct spec *spec = row->parser->spec;
    if (row->alias[0])
        spec_add_alias(spec, row->alias, MAX(row->alias_since, 1), rule.name);
    vec_each (name, &row->other_names) {
        struct rule *twin = spec_add_rule(spec, *name);
        if (twin) {
            rule.name = twin->name;
            rule.hash = twin->hash;
            *twin = rule;
        } else {
            scanner_error(row->in, "%s already has a row", *name);
        }
    }
    text_list_free(&row->other_names);
    if (spec->rules.count > RULES_MAX)
        scanner_error(row->in, "there are more than %d functions", RULES_MAX);
}

void parse_row(struct parser *parser)
{
    struct scanner *in = &parser->in;
    struct rule *rule = spec_add_rule(parser->spec, in->token);
    if (!rule) {
        scanner_error(in, "%s already has a row", in->token);
        return;
    }

    scanner_next(in);

    struct row row = {.parser = parser, .in = in, .rule = rule};
    parse_arguments(&row);
    rule->result = (uint8_t)parse_result(&row);
    /* Clean-up, start-up look-ups and busy waiting would make a leak look as if it had levelled off. */
    bool cleans_up = rule_has(rule, EFFECT_RELEASE) && !rule_has(rule, EFFECT_NEW);
    rule->is_work = !cleans_up && rule->function.place == PLACE_NONE;
    parse_suffixes(&row);
    /* A release on a dead host is reported as such, and not also as a use of the host. */
    if (row.host_type && !cleans_up)
        add_effect(&row, EFFECT_USE, row.host_type, rule->host);
    finish_row(&row);

    struct spec_api *api = &parser->spec->apis.items[parser->api];
    api->function_count++;
    rule->api = (uint16_t)parser->api;
    rule->tolerated = api->tolerated;
    rule->stack_words = (uint8_t)row.stack_words;
    rule->spare_words = parser->frozen ? 0 : SPARE_WORDS;
    add_names(&row, *rule);
}
