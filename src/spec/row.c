/* Turns one function's row into a rule and its effects. */
#include "spec/parser.h"

/* Enough for a row that writes '_' for a struct of 256 bytes. */
enum { SPARE_WORDS = 32 };

struct row {
    struct parser *parser;
    struct scanner *in;
    struct rule *rule;
    unsigned integer_registers, float_registers, stack_words; /* used so far */
    struct operand count;                                     /* the latest one */
    const struct spec_type *owner_type;
};

/* The next three follow the System V x86-64 calling convention. */

static uint8_t take_stack_words(struct row *row, unsigned words)
{
    unsigned first = row->stack_words;
    row->stack_words += words;
    if (row->stack_words > STACK_WORDS_MAX)
        scanner_error(row->in, "the arguments take more than %d bytes of stack", STACK_WORDS_MAX * 8);
    return (uint8_t)(REGISTER_WORDS + first);
}

static struct operand take_integer(struct row *row)
{
    bool in_register = row->integer_registers < REGISTER_WORDS;
    uint8_t word = in_register ? (uint8_t)row->integer_registers++ : take_stack_words(row, 1);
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

static struct operand parse_brackets(struct row *row)
{
    if (!scanner_accept(row->in, "["))
        return (struct operand){0};
    if (row->count.place == PLACE_NONE)
        scanner_error(row->in, "an array needs a 'count' before it");
    scanner_expect(row->in, "]");
    return row->count;
}

static void parse_effect(struct row *row, enum effect_kind kind, struct operand handle, bool optional)
{
    struct spec *spec = row->parser->spec;
    struct spec_type *type = parse_type_name(row->parser);
    if (!type)
        return;
    struct effect effect = {(uint8_t)kind, optional, (uint16_t)(type - spec->types.items),
                            type->label,   handle,   {0}};
    if (handle.place != PLACE_RESULT)
        effect.count = parse_brackets(row);
    if (kind == EFFECT_NEW)
        effect.label = parse_label(row->parser, type->label);
    if (kind == EFFECT_EMPTY && !(type->compiled.flags & TYPE_OWNS))
        scanner_error(row->in, "'%s' cannot be emptied: no type is declared 'in %s'", type->name, type->name);
    if (kind == EFFECT_RELEASE && !type->compiled.releaser)
        type->compiled.releaser = row->rule->name;
    if (row->rule->effect_count++ == UINT8_MAX)
        scanner_error(row->in, "the row has more than %d handles", UINT8_MAX);
    row->rule->effect_kinds |= (uint8_t)(1U << kind);
    *vec_add(&spec->effects) = effect;
}

/* The entries that can be an argument or a field alike. */
static bool parse_value(struct row *row, struct operand operand)
{
    if (scanner_accept(row->in, "size")) {
        set_once(row, &row->rule->size, operand, "size");
    } else if (scanner_accept(row->in, "count")) {
        row->count = operand;
    } else if (scanner_accept(row->in, "owner")) {
        set_once(row, &row->rule->owner, operand, "owner");
        row->owner_type = parse_type_name(row->parser);
    } else if (scanner_accept(row->in, "use")) {
        parse_type_name(row->parser);
        parse_brackets(row);
    } else if (scanner_accept(row->in, "retain")) {
        parse_effect(row, EFFECT_RETAIN, operand, false);
    } else if (scanner_accept(row->in, "release")) {
        parse_effect(row, EFFECT_RELEASE, operand, false);
    } else if (scanner_accept(row->in, "empty")) {
        parse_effect(row, EFFECT_EMPTY, operand, false);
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
    if (scanner_accept(in, "new")) {
        parse_effect(row, EFFECT_NEW, operand, false);
    } else if (scanner_accept(in, "optional")) {
        scanner_expect(in, "new");
        parse_effect(row, EFFECT_NEW, operand, true);
    } else if (scanner_accept(in, "out")) {
        scanner_expect(in, "count");
        set_once(row, &row->rule->out_count, operand, "out count");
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
    struct scanner *in = row->in;
    if (!scanner_accept(in, "->") || scanner_accept(in, "_") || scanner_accept(in, "float"))
        return RESULT_IGNORED;
    if (scanner_accept(in, "status"))
        return scanner_accept(in, "partial") ? RESULT_PARTIAL : RESULT_STATUS;
    if (scanner_accept(in, "function"))
        return RESULT_FUNCTION;
    if (scanner_accept(in, "new"))
        parse_effect(row, EFFECT_NEW, (struct operand){PLACE_RESULT, 0, 0}, false);
    else if (!scanner_accept(in, "pointer"))
        scanner_unexpected(in, "a result: 'status', 'new TYPE', 'pointer', 'function' or '_'");
    return RESULT_POINTER;
}

static void check_row(const struct row *row)
{
    const struct spec *spec = row->parser->spec;
    const struct rule *rule = row->rule;
    if ((rule->result == RESULT_FUNCTION) != (rule->subject.place != PLACE_NONE))
        scanner_error(row->in, "a look-up needs both a 'name' argument and '-> function'");
    for (size_t i = rule->first_effect; i < spec->effects.count; i++) {
        const struct spec_type *type = &spec->types.items[spec->effects.items[i].type];
        const struct spec_type *owner = &spec->types.items[type->compiled.owner];
        bool owned = type->compiled.flags & TYPE_OWNED;
        if (spec->effects.items[i].kind == EFFECT_NEW && owned && row->owner_type != owner)
            scanner_error(row->in, "a new %s needs an 'owner %s' in its row", type->name, owner->name);
    }
}

void parse_row(struct parser *parser)
{
    struct scanner *in = &parser->in;
    struct rule *rule = spec_add_rule(parser->spec, in->token);
    if (!rule) {
        scanner_error(in, "%s already has a row", in->token);
        return;
    }
    if (parser->spec->rules.count > RULES_MAX)
        scanner_error(in, "there are more than %d functions", RULES_MAX);
    scanner_next(in);

    struct row row = {.parser = parser, .in = in, .rule = rule};
    parse_arguments(&row);
    rule->result = (uint8_t)parse_result(&row);
    bool polls = scanner_accept(in, "poll");
    check_row(&row);

    /* Clean-up, start-up look-ups and busy waiting would make a leak look as if it had levelled off. */
    bool cleans_up = rule_has(rule, EFFECT_RELEASE) && !rule_has(rule, EFFECT_NEW);
    rule->is_work = !polls && !cleans_up && rule->result != RESULT_FUNCTION;
    rule->stack_words = (uint8_t)row.stack_words;
    rule->spare_words = parser->verified ? 0 : SPARE_WORDS;
    parser->spec->apis.items[parser->api].function_count++;
}
