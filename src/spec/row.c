/* Turns one function's row into a rule and its effects. */
#include "spec/row.h"

/* Another version of a library may take more arguments, and a row may write '_' for a struct. */
enum { SPARE_WORDS = 32 };

static enum result_kind parse_result(struct row *row)
{
    const struct operand result = {PLACE_RESULT, WORD_RESULT, 0};
    struct scanner *in = row->in;
    if (!scanner_accept(in, "->") || scanner_accept(in, "_") || scanner_accept(in, "float"))
        return RESULT_IGNORED;
    if (scanner_accept(in, "status")) {
        if (scanner_accept(in, "or"))
            row->rule->other_success = scanner_status(in);
        return scanner_accept(in, "partial") ? RESULT_PARTIAL : RESULT_STATUS;
    }
    if (scanner_accept(in, "always")) {
        row->rule->kind = RULE_ANSWER;
        row->rule->other_success = scanner_status(in);
        return RESULT_IGNORED;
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

static void set_part(struct row *row, enum rule_part part)
{
    if (row->rule->part)
        scanner_error(row->in,
                      "a row can have only one of 'work', 'downloads', 'submits', 'prepares', 'binds', "
                      "'ends_frame' and 'ends_step'");
    row->rule->part = (uint8_t)part;
    row->rule->ticks_clock = true;
    row->parser->knows_work |= part == PART_WORK || part == PART_SUBMIT;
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
                                           {"begins_cache", VERB_BEGINS_CACHE},
                                           {"ends_cache", VERB_ENDS_CACHE},
                                           {"drains", VERB_DRAINS},
                                           {NULL, 0}};
    static const struct keyword parts[] = {{"work", PART_WORK},      {"downloads", PART_DOWNLOAD},
                                           {"submits", PART_SUBMIT}, {"prepares", PART_PREPARE},
                                           {"binds", PART_BIND},     {"ends_frame", PART_FRAME},
                                           {"ends_step", PART_STEP}, {NULL, 0}};
    struct scanner *in = row->in;
    struct rule *rule = row->rule;
    char text[TOKEN_MAX];
    for (unsigned word;;) {
        if ((word = scanner_keyword(in, verbs))) {
            rule->verbs |= (uint16_t)word;
        } else if ((word = scanner_keyword(in, parts))) {
            set_part(row, word);
        } else if (scanner_accept(in, "poll")) {
            rule->ticks_clock = false;
        } else if (scanner_accept(in, "fails")) {
            rule->failure = parse_failure(row->parser);
        } else if (scanner_accept(in, "loads_classes")) {
            rule->kind = RULE_LOADER;
        } else if (scanner_accept(in, "nested")) {
            rule->wraps_nested = true;
        } else if (scanner_accept(in, "blind")) {
            scanner_take(in, TOKEN_STRING, "a sentence in quotation marks", text);
            rule->blind_spot = spec_store_text(row->parser->spec, text);
        } else if (scanner_accept(in, "also")) {
            names_parse_also(row);
        } else if (scanner_accept(in, "is")) {
            scanner_take(in, TOKEN_WORD, "the name that is looked up", row->alias);
            scanner_expect(in, "from");
            row->alias_since = scanner_number(in, "a version", INT32_MAX);
        } else {
            return;
        }
    }
}

static enum rule_family family_of(const struct row *row)
{
    const struct spec *spec = row->parser->spec;
    const struct rule *rule = row->rule;
    size_t objects = 0;
    bool simple = true;
    for (size_t i = rule->first_effect; i < spec->effects.count; i++) {
        const struct effect *effect = &spec->effects.items[i];
        uint16_t flags = spec->types.items[effect->type].compiled.flags;
        objects += (flags & TYPE_OBJECT) != 0;
        simple &= !effect->count.place && !(flags & (TYPE_NARROW | TYPE_OWNED | TYPE_OWNS));
    }
    bool of_blocks = rule->within.place || rule->which.place || rule->purpose.place || rule->key.place ||
                     rule->signed_size || rule_has(rule, EFFECT_END);
    if (objects && objects < rule->effect_count)
        scanner_error(row->in, "a row cannot have both Objective-C objects and other handles");
    if ((objects || of_blocks) && !simple)
        scanner_error(row->in, "a row of objects, or of a pool's blocks, takes only single 64-bit handles");
    return objects || rule->verbs & VERB_DRAINS ? FAMILY_OBJECTS : of_blocks ? FAMILY_BLOCKS : FAMILY_HANDLES;
}

static void finish_row(const struct row *row)
{
    const struct spec *spec = row->parser->spec;
    const struct rule *rule = row->rule;
    if ((rule->function.place == PLACE_NONE) != (rule->subject.place == PLACE_NONE))
        scanner_error(row->in, "a look-up needs both a 'name' argument and '-> function' or 'out function'");
    if (rule->direction.place && rule->part != PART_PREPARE)
        scanner_error(row->in, "a row with a 'direction' needs the word 'prepares'");
    if (rule->argument.place && !rule->size.place)
        scanner_error(row->in, "an 'argument' needs a 'size' in its row");
    if (rule_has(rule, EFFECT_CONTAIN) && !rule_has(rule, EFFECT_NEW))
        scanner_error(row->in, "'contain' needs a 'new' container in its row");
    for (size_t i = rule->first_effect; i < spec->effects.count; i++) {
        struct spec_type *type = &spec->types.items[spec->effects.items[i].type];
        struct effect *effect = &spec->effects.items[i];
        if (effect->count.place == PLACE_LATER && effect->kind == EFFECT_BORROW && rule->out_count.place)
            effect->count.place = PLACE_NONE;
        if (effect->count.place == PLACE_LATER)
            scanner_error(row->in, "an array needs a 'count' in its row");
        if (effect->first_choice && !rule->which.place)
            scanner_error(row->in, "a choice of labels needs a 'which' argument");
        if (rule->within.place || type->compiled.flags & TYPE_LOCAL)
            effect->flags |= EFFECT_NAMESPACED;
        if (effect->handle.place != PLACE_FIELD && !(effect->flags & (EFFECT_INDIRECT | EFFECT_NAMESPACED)) &&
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

/* A call whose size has a sign releases what it would otherwise create. */
static void add_opposite(struct row *row)
{
    const struct spec *spec = row->parser->spec;
    for (size_t i = row->rule->first_effect, end = spec->effects.count; i < end; i++) {
        struct effect create = spec->effects.items[i];
        if (create.kind != EFFECT_NEW)
            continue;
        create.kind = EFFECT_RELEASE;
        *add_effect(row, EFFECT_RELEASE, &spec->types.items[create.type], create.handle) = create;
    }
}

void parse_row(struct parser *parser, enum rule_kind kind)
{
    struct row row = {.parser = parser, .in = &parser->in};
    if (!names_begin(&row))
        return;

    struct spec_api *api = &parser->spec->apis.items[parser->api];
    struct rule *rule = row.rule;
    rule->kind = (uint8_t)kind;
    rule->failure = api->failure;
    parse_arguments(&row);
    rule->result = (uint8_t)parse_result(&row);
    if (rule->signed_size)
        add_opposite(&row);
    /* Clean-up, start-up look-ups and busy waiting would make a leak look as if it had levelled off. */
    bool cleans_up =
        rule->effect_kinds & (1U << EFFECT_RELEASE | 1U << EFFECT_END | 1U << EFFECT_AUTORELEASE) &&
        !rule_has(rule, EFFECT_NEW);
    rule->ticks_clock = !cleans_up && !rule->signed_size && rule->function.place == PLACE_NONE;
    parse_suffixes(&row);
    /* A release on a dead host is reported as such, and not also as a use of the host. */
    if (row.host_type && !cleans_up)
        add_effect(&row, EFFECT_USE, row.host_type, rule->host);
    finish_row(&row);
    rule->family = (uint8_t)family_of(&row);

    api->function_count += row.own_names;
    rule->api = (uint16_t)parser->api;
    rule->tolerated = api->tolerated;
    rule->register_words = (uint8_t)row.integer_registers;
    rule->stack_words = (uint8_t)row.stack_words;
    rule->spare_words = parser->frozen ? 0 : SPARE_WORDS;
    names_finish(&row);
}
