#include "header/prototypes.h"

#include "base/fail.h"
#include "header/clang.h"

#include <errno.h>
#include <string.h>

enum { WORD = 8, LARGEST_IN_REGISTERS = 2 * WORD };

struct reading {
    struct prototypes *prototypes;
    struct sources sources;
    const char *file; /* of the latest location */
    VEC(json_t *) functions;
    text_list questions; /* for clang */
    VEC(long *) answers;
    VEC(const struct c_type *) tables;
};

/* A location names its file only if that differs from the one before, anywhere in the tree. */
static void follow_files(struct reading *reading, json_t *node)
{
    for (void *member = json_object_iter(node); member; member = json_object_iter_next(node, member)) {
        json_t *value = json_object_iter_value(member);
        if (same_text(json_object_iter_key(member), "file") && json_is_string(value))
            reading->file = json_string_value(value);
        else if (!same_text(json_object_iter_key(member), "includedFrom"))
            follow_files(reading, value);
    }
    for (size_t i = 0; i < json_array_size(node); i++)
        follow_files(reading, json_array_get(node, i));
}

/* A library has a folder to itself, or else its headers' names begin alike. */
static bool is_own_file(const struct reading *reading, const char *file)
{
    char *path = file ? realpath(file, NULL) : NULL;
    bool is_own = false;
    for (size_t i = 0; path && i < reading->sources.headers.count; i++) {
        const char *header = reading->sources.headers.items[i];
        size_t folder = (size_t)(file_name(header) - header);
        const char *include = strstr(header, "/include/");
        const char *rest = include ? include + strlen("/include/") : NULL;
        bool is_common = rest && (!strchr(rest, '/') ||
                                  strstr(rest, "-linux-gnu/") == strrchr(rest, '/') - strlen("-linux-gnu"));
        is_own |= strncmp(path, header, folder + (is_common ? strcspn(header + folder, "._-") : 0)) == 0;
    }
    free(path);
    return is_own;
}

static void read_declarations(struct reading *reading, json_t *parent)
{
    json_t *inner = json_object_get(parent, "inner");
    for (size_t i = 0; i < json_array_size(inner); i++) {
        json_t *node = json_array_get(inner, i);
        const char *kind = node_text(node, "kind");
        follow_files(reading, json_object_get(node, "loc"));
        if (same_text(kind, "FunctionDecl")) {
            bool is_static = same_text(node_text(node, "storageClass"), "static");
            *vec_add(&reading->functions) = node;
            json_object_set_new(node, "isOwn",
                                json_boolean(!is_static && is_own_file(reading, reading->file)));
        }
        c_types_declare(&reading->prototypes->types, node, json_array_get(inner, i - 1));
        if (same_text(kind, "LinkageSpecDecl") || strstr(kind, "RecordDecl"))
            read_declarations(reading, node);
        else
            follow_files(reading, node);
    }
}

static void ask(struct reading *reading, char *question, long *answer)
{
    *vec_add(&reading->questions) = question;
    *vec_add(&reading->answers) = answer;
}

static void measure(struct reading *reading, const struct c_type *type, bool is_own);

/* Returns its index. Those of the tables that it leads to follow. */
static size_t add_prototype(struct reading *reading, char *name, const struct c_type *function, bool is_own)
{
    struct prototypes *prototypes = reading->prototypes;
    size_t index = prototypes->all.count;
    struct prototype *prototype = vec_add(&prototypes->all);
    *prototype = (struct prototype){name, -1, is_own, function->target, {0}};
    map_set(&prototypes->by_name, hash_text(0, name), 0, prototypes->all.count);
    vec_each (parameter, &function->parameters)
        *vec_add(&prototype->parameters) = *parameter;
    measure(reading, function->target, is_own);
    vec_each (parameter, &function->parameters)
        measure(reading, parameter->type, is_own);
    return index;
}

/* Rows can reach into a struct that a function takes or points to. */
static void measure(struct reading *reading, const struct c_type *type, bool is_own)
{
    const struct c_type *target = type->kind == C_POINTER ? type->target : type;
    struct c_record *record = target->record;
    if (!record || !record->declaration || record->size)
        return;
    record->size = -1;
    c_types_read_fields(&reading->prototypes->types, record);
    ask(reading, format("sizeof(%s)", record->spelling), &record->size);
    vec_each (field, &record->fields) {
        if (*field->name)
            ask(reading, format("__builtin_offsetof(%s, %s)", record->spelling, field->name), &field->offset);
        if (field->type->kind == C_RECORD)
            measure(reading, field->type, is_own);
    }
    if (!prototypes_table(type))
        return;
    *vec_add(&reading->tables) = target;
    vec_each (field, &record->fields)
        if (field->type->kind == C_POINTER && field->type->target->kind == C_FUNCTION)
            add_prototype(reading, format("%s.%s", target->name, field->name), field->type->target, is_own);
}

static void add_function(struct reading *reading, const json_t *node)
{
    struct prototypes *prototypes = reading->prototypes;
    const struct c_type *type = c_types_find(&prototypes->types, node_type(node));
    /* C++ may overload a name, and rows are for C's. */
    if (type->kind != C_FUNCTION || prototypes_find(prototypes, node_text(node, "name")) ||
        strncmp(node_text(node, "mangledName"), "_Z", 2) == 0)
        return;
    size_t index = add_prototype(reading, copy_text(node_text(node, "name")), type,
                                 json_is_true(json_object_get(node, "isOwn")));
    const json_t *inner = json_object_get(node, "inner");
    size_t next = 0;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it has just been added */
    vec_each (parameter, &prototypes->all.items[index].parameters) {
        while (next < json_array_size(inner) &&
               !same_text(node_text(json_array_get(inner, next), "kind"), "ParmVarDecl"))
            next++;
        parameter->name = node_text(json_array_get(inner, next++), "name");
    }
}

static void number_slots(struct prototypes *prototypes, const struct c_type *table)
{
    vec_each (field, &table->record->fields) {
        char *name = format("%s.%s", table->name, field->name);
        size_t number = map_get(&prototypes->by_name, hash_text(0, name), 0);
        if (number)
            prototypes->all.items[number - 1].slot = field->offset / WORD;
        free(name);
    }
}

struct prototypes *prototypes_read(const text_list *headers, char **flags)
{
    struct reading reading = {.prototypes = allocate(1, sizeof(struct prototypes)), .sources.flags = flags};
    vec_each (header, headers)
        if (!(*vec_add(&reading.sources.headers) = realpath(*header, NULL)))
            fail("cannot read %s: %s", *header, strerror(errno));
    reading.prototypes->tree = clang_parse(&reading.sources);
    read_declarations(&reading, reading.prototypes->tree);
    vec_each (function, &reading.functions)
        add_function(&reading, *function);
    long *values = clang_evaluate(&reading.sources, &reading.questions);
    for (size_t i = 0; i < reading.answers.count; i++)
        *reading.answers.items[i] = values[i];
    vec_each (table, &reading.tables)
        number_slots(reading.prototypes, *table);
    free(values);
    free(reading.functions.items);
    free(reading.answers.items);
    free(reading.tables.items);
    text_list_free(&reading.questions);
    text_list_free(&reading.sources.headers);
    return reading.prototypes;
}

void prototypes_free(struct prototypes *prototypes)
{
    vec_each (prototype, &prototypes->all) {
        free(prototype->name);
        free(prototype->parameters.items);
    }
    free(prototypes->all.items);
    map_clear(&prototypes->by_name);
    c_types_free(&prototypes->types);
    json_decref(prototypes->tree);
    free(prototypes);
}

const struct prototype *prototypes_find(const struct prototypes *prototypes, const char *name)
{
    size_t number = map_get((struct map *)&prototypes->by_name, hash_text(0, name), 0);
    return number ? &prototypes->all.items[number - 1] : NULL;
}

const struct c_type *prototypes_table(const struct c_type *pointer)
{
    const struct c_type *target = pointer->kind == C_POINTER ? pointer->target : NULL;
    size_t functions = 0;
    if (!target || !target->record || !target->name)
        return NULL;
    vec_each (field, &target->record->fields)
        functions += field->type->kind == C_POINTER && field->type->target->kind == C_FUNCTION;
    return functions >= 2 && functions * 2 > target->record->fields.count ? target : NULL;
}

/* Sets the bit of each word in which the type has something that is no float. */
static unsigned integer_words(const struct c_type *type, long start, long end)
{
    while (type->kind == C_ARRAY)
        type = type->target;
    if (type->kind != C_RECORD || !type->record->fields.count)
        return type->kind == C_FLOAT ? 0 : (start < WORD) | (end > WORD) << 1;
    unsigned words = 0;
    vec_each (field, &type->record->fields) {
        bool is_last = field + 1 == type->record->fields.items + type->record->fields.count;
        long next = is_last || field[1].offset <= field->offset ? end : start + field[1].offset;
        words |= integer_words(field->type, start + MAX(field->offset, 0), next);
    }
    return words;
}

text_list prototypes_placeholders(const struct c_type *type)
{
    text_list entries = {0};
    long size = type->kind == C_RECORD ? MAX(type->record->size, 1) : WORD;
    if (size > LARGEST_IN_REGISTERS)
        *vec_add(&entries) = format("struct %ld", size);
    for (long i = 0; size <= LARGEST_IN_REGISTERS && i * WORD < size; i++)
        *vec_add(&entries) = copy_text(integer_words(type, 0, size) >> i & 1 ? "_" : "float");
    return entries;
}
