/* Reads the entries between a row's parentheses. */
#include "spec/row.h"

static void parse_struct_by_value(struct row *row)
{
    unsigned bytes = scanner_number(row->in, "the struct's size in bytes", STACK_WORDS_MAX * 8);
    if (bytes <= 16)
        scanner_error(row->in,
                      "a struct of up to 16 bytes goes in registers; write '_' or 'float' for each 8");
    take_struct(row, bytes);
}

void set_once(struct row *row, struct operand *role, struct operand operand, const char *name)
{
    if (role->place != PLACE_NONE)
        scanner_error(row->in, "a row can have only one '%s'", name);
    *role = operand;
}

struct effect *add_effect(struct row *row, enum effect_kind kind, const struct spec_type *type,
                          struct operand handle)
{
    struct spec *spec = row->parser->spec;
    uint16_t index = (uint16_t)(type - spec->types.items);
    if (row->rule->effect_count++ == UINT8_MAX)
        scanner_error(row->in, "the row has more than %d handles", UINT8_MAX);
    row->rule->effect_kinds |= (uint16_t)(1U << kind);
    struct effect *effect = vec_add(&spec->effects);
    effect->kind = (uint8_t)kind;
    effect->type = effect->alternative = index;
    effect->label = type->label;
    effect->handle = handle;
    effect->last_choice = UINT8_MAX;
    return effect;
}

/* In "as A|B|C", the row's `which` picks a label, and the last stands for all further values. */
static void parse_labels(struct row *row, const struct spec_type *type)
{
    struct spec *spec = row->parser->spec;
    size_t first = spec->effects.count - 1;
    spec->effects.items[first].label = parse_label(row->parser, type->label);
    char label[TOKEN_MAX];
    while (scanner_accept(row->in, "|") && scanner_take(row->in, TOKEN_WORD, "another label", label)) {
        struct effect previous = spec->effects.items[spec->effects.count - 1];
        spec->effects.items[spec->effects.count - 1].last_choice = previous.first_choice;
        struct effect *next = add_effect(row, previous.kind, type, previous.handle);
        *next = previous;
        next->first_choice++;
        next->label = spec_store_text(spec, label);
    }
}

void parse_effect(struct row *row, enum effect_kind kind, struct operand handle, unsigned flags)
{
    static const struct keyword options[] = {{"lasting", EFFECT_LASTING},
                                             {"arena", EFFECT_ARENA},
                                             {"autoreleased", EFFECT_AUTORELEASED},
                                             {"listed", EFFECT_LISTED},
                                             {NULL, 0}};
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
    struct spec *spec = row->parser->spec;
    size_t first = spec->effects.count - 1;
    parse_labels(row, type);
    for (unsigned option;
         (kind == EFFECT_NEW || kind == EFFECT_BORROW) && (option = scanner_keyword(in, options));)
        flags |= option;
    for (size_t i = first; i < spec->effects.count; i++)
        spec->effects.items[i].flags = (uint8_t)flags;
    if ((kind == EFFECT_AUTORELEASE || flags & (EFFECT_AUTORELEASED | EFFECT_LISTED)) &&
        !(type->compiled.flags & TYPE_OBJECT))
        scanner_error(in, "'%s' is no Objective-C object; declare it with 'type %s objc'", type->name,
                      type->name);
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
    static const struct keyword effects[] = {{"use", 1 + EFFECT_USE},
                                             {"retain", 1 + EFFECT_RETAIN},
                                             {"release", 1 + EFFECT_RELEASE},
                                             {"empty", 1 + EFFECT_EMPTY},
                                             {"keep", 1 + EFFECT_KEEP},
                                             {"contain", 1 + EFFECT_CONTAIN},
                                             {"adopt", 1 + EFFECT_NEW},
                                             {"lend", 1 + EFFECT_BORROW},
                                             {"end", 1 + EFFECT_END},
                                             {"autorelease", 1 + EFFECT_AUTORELEASE},
                                             {NULL, 0}};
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

/* The entries that are one word, and that a row can have once. */
static bool parse_role(struct row *row, struct operand operand)
{
    struct rule *rule = row->rule;
    const struct {
        const char *word;
        struct operand *role;
    } roles[] = {{"version", &rule->version},   {"unless", &rule->unless},
                 {"name", &rule->subject},      {"within", &rule->within},
                 {"which", &rule->which},       {"purpose", &rule->purpose},
                 {"key", &rule->key},           {"error", &rule->error},
                 {"argument", &rule->argument}, {"arguments", &rule->arguments},
                 {"contents", &rule->contents}};
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        if (scanner_accept(row->in, roles[i].word)) {
            set_once(row, roles[i].role, operand, roles[i].word);
            return true;
        }
    }
    return false;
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
    } else if (scanner_accept(in, "signed")) {
        scanner_expect(in, "size");
        set_once(row, &row->rule->size, operand, "size");
        row->rule->signed_size = true;
    } else if (scanner_accept(in, "direction")) {
        set_once(row, &row->rule->direction, operand, "direction");
        row->rule->download =
            (uint8_t)scanner_number(in, "the value that means a copy to the host", UINT8_MAX);
    } else if (scanner_accept(in, "status")) {
        set_once(row, &row->rule->error, operand, "status");
        row->rule->writes_error = true;
        if (scanner_accept(in, "or"))
            row->rule->other_success = scanner_status(in);
    } else if (scanner_accept(in, "{")) {
        parse_fields(row, operand);
    } else if (!parse_value(row, operand) && !parse_role(row, operand)) {
        scanner_unexpected(in, "an argument such as '_', 'size', 'new TYPE', 'use TYPE' or 'release TYPE'");
    }
}

void parse_arguments(struct row *row)
{
    scanner_expect(row->in, "(");
    if (scanner_accept(row->in, ")"))
        return;
    do {
        if (scanner_accept(row->in, "_"))
            take_integer(row);
        else if (scanner_accept(row->in, "float"))
            take_float(row);
        else if (scanner_accept(row->in, "struct"))
            parse_struct_by_value(row);
        else if (scanner_accept(row->in, "hidden"))
            take_result_address(row);
        else
            parse_integer_argument(row, take_integer(row));
    } while (scanner_accept(row->in, ","));
    if (!scanner_accept(row->in, ")"))
        scanner_unexpected(row->in, "',' or ')'");
}
