#include "header/c_types.h"

#include "bare/text.h"

#include <ctype.h>
#include <string.h>

static bool is_tag(const json_t *node)
{
    return strstr(node_text(node, "kind"), "RecordDecl") || same_text(node_text(node, "kind"), "EnumDecl");
}

void c_types_declare(struct c_types *types, json_t *declaration, json_t *previous)
{
    const char *name = node_text(declaration, "name");
    if (!types->declarations)
        types->declarations = json_object();
    if (same_text(node_text(declaration, "kind"), "TypedefDecl")) {
        /* clang names a struct without a tag after its typedef. */
        const char *last = strrchr(node_type(declaration), ' ');
        bool names_tag = previous && is_tag(previous) && !*node_text(previous, "name") &&
                         same_text(last ? last + 1 : node_type(declaration), name);
        if (names_tag || !json_object_get(types->declarations, name))
            json_object_set(types->declarations, name, names_tag ? previous : declaration);
    } else if (is_tag(declaration) && *name) {
        char *key = format(
            "%s %s", *node_text(declaration, "tagUsed") ? node_text(declaration, "tagUsed") : "enum", name);
        if (json_object_get(declaration, "inner") || !json_object_get(types->declarations, key))
            json_object_set(types->declarations, key, declaration);
        free(key);
    }
}

static const struct c_type *find_part(struct c_types *types, const char *start, const char *end)
{
    start += strspn(start, " ");
    while (end > start && end[-1] == ' ')
        end--;
    char *text = copy_text_part(start, (size_t)MAX(end - start, 0));
    const struct c_type *type = c_types_find(types, text);
    free(text);
    return type;
}

/* The first of `signs` that lies in no further parentheses, or the end. */
static const char *find_outside(const char *text, const char *signs)
{
    for (int depth = 0; *text && (depth || !strchr(signs, *text)); text++)
        depth += (*text == '(') - (*text == ')');
    return text;
}

static void read_function(struct c_types *types, struct c_type *type, const char *open)
{
    type->kind = C_FUNCTION;
    type->target = find_part(types, type->written, open);
    for (const char *end = open; *end && *end != ')';) {
        const char *start = end + 1;
        const struct c_type *parameter = find_part(types, start, end = find_outside(start, ",)"));
        if (parameter->kind != C_VOID)
            *vec_add(&type->parameters) = (struct c_member){"", parameter, -1};
    }
}

/* As in "int (*const)(float)", or "int (*)[4]". */
static void read_bracketed_pointer(struct c_types *types, struct c_type *type, const char *open)
{
    const char *close = find_outside(open + 1, ")");
    const char *star = close;
    while (star > open && *star != '*')
        star--;
    char *target = star == open + 1
                       ? format("%.*s%s", (int)(open - type->written), type->written, close + (*close != 0))
                       : format("%.*s%s", (int)(star - type->written), type->written, close);
    *type = (struct c_type){type->written, .kind = C_POINTER, .size = sizeof(void *),
                            .target = c_types_find(types, target)};
    free(target);
}

static void read_basic(struct c_type *type, const char *text)
{
    bool is_double = strstr(text, "double");
    type->kind = !*text || same_text(text, "void") || same_text(text, "...")   ? C_VOID
                 : same_text(text, "_Bool") || same_text(text, "bool")         ? C_BOOL
                 : is_double || strstr(text, "float") || strstr(text, "Float") ? C_FLOAT
                                                                               : C_INTEGER;
    type->size = type->kind == C_VOID                           ? 0
                 : type->kind == C_BOOL || strstr(text, "char") ? 1
                 : strstr(text, "short")                        ? 2
                 : is_double || strstr(text, "long")            ? 8
                                                                : 4;
}

/* C++ may leave out the word before a tag. */
static const json_t *find_declaration(const struct c_types *types, const char *text)
{
    static const char *const words[] = {"", "struct ", "enum ", "union "};
    const json_t *found = NULL;
    for (size_t i = 0; !found && i < COUNT_OF(words); i++) {
        char *key = format("%s%s", words[i], text);
        found = json_object_get(types->declarations, key);
        free(key);
    }
    return found;
}

static void read_named(struct c_types *types, struct c_type *type)
{
    const char *text = type->written;
    const json_t *declaration = find_declaration(types, text);
    const char *kind = node_text(declaration, "kind");
    if (same_text(kind, "TypedefDecl")) {
        const struct c_type *alias = c_types_find(types, node_type(declaration));
        *type = *alias;
        type->written = (char *)text;
        type->alias = alias;
    } else if (same_text(kind, "EnumDecl") || text_after(text, "enum ")) {
        type->kind = C_INTEGER;
        type->size = sizeof(int);
        type->enumerators = json_object_get(declaration, "inner");
    } else if (declaration || text_after(text, "struct ") || text_after(text, "union ")) {
        type->kind = C_RECORD;
        type->record = allocate(1, sizeof *type->record);
        *type->record =
            (struct c_record){text, json_object_get(declaration, "inner") ? declaration : NULL, .size = 0};
    } else {
        read_basic(type, text);
        return;
    }
    type->name = strchr(text, ' ') ? strchr(text, ' ') + 1 : text;
}

static void read_type(struct c_types *types, struct c_type *type)
{
    const char *text = type->written;
    const char *open = strstr(text, "(unnamed ") || strstr(text, "(anonymous ") ? NULL : strchr(text, '(');
    const char *star = strrchr(text, '*') ? strrchr(text, '*') : strrchr(text, '&');
    const char *unqualified =
        text_after(text, "const ") ? text_after(text, "const ") : text_after(text, "volatile ");
    const char *last = strrchr(text, ' ');
    if (open && open[1] == '*' && open[2] == '(') {
        /* As in "void (*(int))(void)", which returns a pointer to a function. */
        read_function(types, type, open + 2);
        type->target = c_types_find(types, "void *");
    } else if (open && open[1] == '*') {
        read_bracketed_pointer(types, type, open);
    } else if (open) {
        read_function(types, type, open);
    } else if (strchr(text, '[')) {
        type->kind = C_ARRAY;
        type->target = find_part(types, text, strchr(text, '['));
    } else if (star && !strchr(star, ')')) {
        *type = (struct c_type){type->written, .kind = C_POINTER, .size = sizeof(void *),
                                .is_const = strstr(star, "const"), .target = find_part(types, text, star)};
    } else if (unqualified || same_text(last, " const")) {
        const struct c_type *plain =
            unqualified ? c_types_find(types, unqualified) : find_part(types, text, last);
        *type = *plain;
        type->written = (char *)text;
        type->alias = plain;
        type->is_const |= *text == 'c' || !unqualified;
    } else {
        read_named(types, type);
    }
}

static char *without_annotations(const char *written)
{
    static const char *const words[] = {"_Nonnull", "_Nullable", "_Null_unspecified", "__restrict",
                                        "restrict"};
    char *text = copy_text(written);
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        size_t length = strlen(words[i]);
        for (char *word = text; (word = strstr(word, words[i])); word++) {
            if (word == text || !strchr(" *", word[-1]) || !strchr(" ,)*", word[length]))
                continue;
            char *start = word - (word[-1] == ' ');
            memmove(start, word + length, strlen(word + length) + 1);
            word = start - 1;
        }
    }
    return text;
}

const struct c_type *c_types_find(struct c_types *types, const char *written)
{
    size_t number = map_get(&types->by_text, hash_text(0, written), 0);
    if (number)
        return types->all.items[number - 1];
    struct c_type *type = *vec_add(&types->all) = allocate(1, sizeof *type);
    type->written = without_annotations(written);
    map_set(&types->by_text, hash_text(0, written), 0, types->all.count);
    read_type(types, type);
    return type;
}

void c_types_read_fields(struct c_types *types, struct c_record *record)
{
    const json_t *inner = record->fields.count ? NULL : json_object_get(record->declaration, "inner");
    for (size_t i = 0; i < json_array_size(inner); i++) {
        const json_t *field = json_array_get(inner, i);
        if (same_text(node_text(field, "kind"), "FieldDecl"))
            *vec_add(&record->fields) =
                (struct c_member){json_object_get(field, "isBitfield") ? "" : node_text(field, "name"),
                                  c_types_find(types, node_type(field)), -1};
    }
}

bool c_type_is(const struct c_type *type, const char *name)
{
    while (type && !same_text(type->name, name))
        type = type->alias;
    return type;
}

void c_types_free(struct c_types *types)
{
    vec_each (each, &types->all) {
        struct c_type *type = *each;
        if (!type->alias && type->record)
            free(type->record->fields.items);
        if (!type->alias) {
            free(type->record);
            free(type->parameters.items);
        }
        free(type->written);
        free(type);
    }
    free(types->all.items);
    map_clear(&types->by_text);
    json_decref(types->declarations);
}
