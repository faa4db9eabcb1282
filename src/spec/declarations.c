/* Reads an .api file line by line. */
#include "base/embedded.h"
#include "spec/parser.h"

static struct spec_type *find_type(const struct parser *parser, const char *name)
{
    uint32_t number = map_get(&parser->spec->types_by_name, hash_text(0, name), (uint32_t)parser->api);
    return number ? &parser->spec->types.items[number - 1] : NULL;
}

struct spec_type *parse_type_name(struct parser *parser)
{
    struct scanner *in = &parser->in;
    if (in->kind != TOKEN_WORD) {
        scanner_unexpected(in, "a type's name");
        return NULL;
    }
    struct spec_type *type = find_type(parser, in->token);
    if (!type)
        scanner_error(in, "unknown type '%s'; declare it above with 'type %s'", in->token, in->token);
    scanner_next(in);
    return type;
}

uint32_t parse_label(struct parser *parser, uint32_t otherwise)
{
    char name[TOKEN_MAX];
    if (scanner_accept(&parser->in, "as") && scanner_take(&parser->in, TOKEN_WORD, "a name", name))
        return strcmp(name, "_") == 0 ? 0 : spec_store_text(parser->spec, name);
    return otherwise;
}

int32_t parse_failure(struct parser *parser)
{
    int32_t status = scanner_status(&parser->in);
    if (!status)
        scanner_error(&parser->in, "0 is success, so a call cannot fail with it");
    return status;
}

/* Naming a known API again adds to it. */
static void parse_api(struct parser *parser)
{
    struct spec *spec = parser->spec;
    char name[TOKEN_MAX];
    if (!scanner_take(&parser->in, TOKEN_WORD, "the API's name", name))
        return;
    for (parser->api = 0; parser->api < spec->apis.count; parser->api++)
        if (strcmp(spec->apis.items[parser->api].name, name) == 0)
            return;
    if (spec->apis.count >= RULES_MAX)
        scanner_error(&parser->in, "there are more than %d APIs", RULES_MAX);
    *vec_add(&spec->apis) =
        (struct spec_api){.name = copy_text(name), .stored_name = spec_store_text(spec, name), .failure = -1};
}

static void parse_description(struct parser *parser, char **description)
{
    char text[TOKEN_MAX];
    if (scanner_take(&parser->in, TOKEN_STRING, "a text in quotation marks", text)) {
        free(*description);
        *description = copy_text(text);
    }
}

static void parse_runtime(struct parser *parser)
{
    char name[TOKEN_MAX];
    if (scanner_take(&parser->in, TOKEN_STRING, "a library's name in quotation marks", name))
        text_list_add_once(&parser->spec->apis.items[parser->api].runtimes, copy_text(name));
}

static void parse_owner(struct parser *parser, struct handle_type *type)
{
    struct spec_type *owner = parse_type_name(parser);
    if (!owner)
        return;
    owner->compiled.flags |= TYPE_OWNS;
    type->flags |= TYPE_OWNED;
    type->owner = (uint16_t)(owner - parser->spec->types.items);
}

static void parse_type_option(struct parser *parser, struct handle_type *type)
{
    static const struct keyword options[] = {{"repeats", TYPE_REPEATS},
                                             {"permanent", TYPE_PERMANENT},
                                             {"lingers", TYPE_LINGERS},
                                             {"int32", TYPE_NARROW},
                                             {"scoped", TYPE_SCOPED},
                                             {"local", TYPE_LOCAL | TYPE_SCOPED},
                                             {"objc", TYPE_OBJECT},
                                             {"passed", TYPE_PASSED},
                                             {"trusted", TYPE_TRUSTED | TYPE_PERMANENT},
                                             {NULL, 0}};
    struct scanner *in = &parser->in;
    unsigned flag = scanner_keyword(in, options);
    char advice[TOKEN_MAX];
    if (flag)
        type->flags |= (uint16_t)flag;
    else if (scanner_accept(in, "in"))
        parse_owner(parser, type);
    else if (!scanner_accept(in, "advise"))
        scanner_unexpected(in, "an option such as 'repeats' or 'int32', or the end of the line");
    else if (scanner_take(in, TOKEN_STRING, "a text in quotation marks", advice))
        type->releaser = spec_store_text(parser->spec, advice);
}

static void parse_type(struct parser *parser)
{
    struct scanner *in = &parser->in;
    struct spec *spec = parser->spec;
    char name[TOKEN_MAX];
    if (!scanner_take(in, TOKEN_WORD, "the type's name", name))
        return;
    if (find_type(parser, name))
        scanner_error(in, "the type '%s' is declared twice", name);
    if (spec->types.count >= RULES_MAX)
        scanner_error(in, "there are more than %d types", RULES_MAX);

    struct spec_type type = {.name = copy_text(name)};
    type.label = parse_label(parser, spec_store_text(spec, name));
    type.compiled.api = (uint16_t)parser->api;
    type.compiled.api_name = spec->apis.items[parser->api].stored_name;
    while (in->kind == TOKEN_WORD)
        parse_type_option(parser, &type.compiled);
    *vec_add(&spec->types) = type;
    map_set(&spec->types_by_name, hash_text(0, name), (uint32_t)parser->api, spec->types.count);
    spec->apis.items[parser->api].type_count++;
}

static void parse_lifetime_prefixes(struct parser *parser)
{
    char prefix[TOKEN_MAX];
    while (scanner_take(&parser->in, TOKEN_WORD, "the start of a function's name", prefix)) {
        scanner_expect(&parser->in, "*");
        text_list_add_once(&parser->spec->lifetime_prefixes, copy_text(prefix));
        if (parser->in.kind != TOKEN_WORD)
            return;
    }
}

static void parse_method(struct parser *parser)
{
    if (parser->in.kind == TOKEN_STRING)
        parse_row(parser, RULE_METHOD);
    else
        scanner_unexpected(&parser->in, "a selector in quotation marks");
}

static void parse_class(struct parser *parser)
{
    char name[TOKEN_MAX];
    if (scanner_take(&parser->in, TOKEN_WORD, "the class's name", name))
        spec_add_marker(parser->spec, RULE_CLASS, name);
}

static void parse_library(struct parser *parser)
{
    char part[TOKEN_MAX];
    char sentence[TOKEN_MAX];
    scanner_take(&parser->in, TOKEN_STRING, "part of the library's path in quotation marks", part);
    scanner_expect(&parser->in, "blind");
    if (!scanner_take(&parser->in, TOKEN_STRING, "a sentence in quotation marks", sentence))
        return;
    uint32_t text = spec_store_text(parser->spec, sentence);
    spec_add_marker(parser->spec, RULE_LIBRARY, part)->blind_spot = text;
}

static void parse_layers(struct parser *parser)
{
    char name[TOKEN_MAX];
    if (scanner_take(&parser->in, TOKEN_WORD, "the name of a Python method", name))
        parser->spec->layer_function = spec_store_text(parser->spec, name);
}

/* Reads a line of "if OPTION", "else" or "endif", or one that such a line has turned off. */
static bool parse_condition(struct parser *parser)
{
    struct scanner *in = &parser->in;
    bool is_row = in->kind == TOKEN_WORD && scanner_at_call(in);
    if (!is_row && !parser->in_condition && scanner_accept(in, "if")) {
        scanner_expect(in, "torch_cpu");
        parser->in_condition = true;
        parser->skipping = !parser->spec->torch_cpu;
    } else if (parser->in_condition && scanner_accept(in, "else")) {
        parser->skipping = !parser->skipping;
    } else if (parser->in_condition && scanner_accept(in, "endif")) {
        parser->in_condition = parser->skipping = false;
    } else if (parser->skipping) {
        while (in->kind != TOKEN_NEWLINE && in->kind != TOKEN_END)
            scanner_next(in);
    } else {
        return false;
    }
    return true;
}

static void parse_line(struct parser *parser)
{
    struct scanner *in = &parser->in;
    if (parse_condition(parser))
        return;
    if (in->kind == TOKEN_WORD && scanner_at_call(in))
        parse_row(parser, RULE_API);
    else if (scanner_accept(in, "method"))
        parse_method(parser);
    else if (scanner_accept(in, "class"))
        parse_class(parser);
    else if (scanner_accept(in, "library"))
        parse_library(parser);
    else if (scanner_accept(in, "fails"))
        parser->spec->apis.items[parser->api].failure = parse_failure(parser);
    else if (scanner_accept(in, "api"))
        parse_api(parser);
    else if (scanner_accept(in, "type"))
        parse_type(parser);
    else if (scanner_accept(in, "covers"))
        parse_description(parser, &parser->spec->apis.items[parser->api].covers);
    else if (scanner_accept(in, "tested"))
        parse_description(parser, &parser->spec->apis.items[parser->api].tested);
    else if (scanner_accept(in, "runtime"))
        parse_runtime(parser);
    else if (scanner_accept(in, "layers"))
        parse_layers(parser);
    else if (scanner_accept(in, "frozen"))
        parser->frozen = true;
    else if (scanner_accept(in, "tolerate"))
        parser->spec->apis.items[parser->api].tolerated = scanner_status(in);
    else if (scanner_accept(in, "lifetime"))
        parse_lifetime_prefixes(parser);
    else
        scanner_unexpected(in, "a declaration such as 'type NAME', or a row such as 'name(...)'");
}

static void skip_empty_lines(struct scanner *in)
{
    while (in->kind == TOKEN_NEWLINE)
        scanner_next(in);
}

static void finish_line(struct scanner *in)
{
    if (in->kind != TOKEN_NEWLINE && in->kind != TOKEN_END)
        scanner_unexpected(in, "the end of the line");
    skip_empty_lines(in);
}

/* In a file that says nothing of work, any call that is neither set-up nor clean-up may be some. */
static void presume_work(struct spec *spec, size_t first_rule)
{
    for (struct rule *rule = spec->rules.items + first_rule; rule < spec->rules.items + spec->rules.count;
         rule++) {
        bool creates = false;
        for (size_t i = rule->first_effect; i < rule->first_effect + rule->effect_count; i++)
            creates |= spec->effects.items[i].kind == EFFECT_NEW &&
                       !(spec->effects.items[i].flags & EFFECT_OPTIONAL);
        if (!rule->part && creates)
            rule->part = PART_TURNOVER;
        else if (!rule->part && rule->ticks_clock && !rule_has(rule, EFFECT_RETAIN) && !rule->verbs)
            rule->part = PART_PRESUMED;
    }
}

static bool is_built_in(const char *text)
{
    const struct embedded_file *file = embedded_specs;
    while (file->name && file->text != text)
        file++;
    return file->name;
}

char *spec_add_text(struct spec *spec, const char *file, const char *text)
{
    struct parser parser = {.spec = spec};
    struct scanner *in = &parser.in;
    size_t first_rule = spec->rules.count;
    scanner_start(in, file, text);
    skip_empty_lines(in);
    if (scanner_accept(in, "api"))
        parse_api(&parser);
    else
        scanner_error(in, "the file must begin with 'api NAME'");
    for (finish_line(in); in->kind != TOKEN_END; finish_line(in)) {
        parse_line(&parser);
        if (spec->rules.count > RULES_MAX - CLASS_PATTERNS_MAX)
            scanner_error(in, "there are more than %d functions", RULES_MAX - CLASS_PATTERNS_MAX);
    }
    if (!parser.knows_work)
        presume_work(spec, first_rule);
    if (is_built_in(text))
        spec->built_in_texts = spec->texts.count;
    if (parser.in_condition)
        scanner_error(in, "an 'if' has no 'endif'");
    return in->error;
}
