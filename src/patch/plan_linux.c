/* An API is patched whole or not at all, since one unseen release would make a false leak. */
#include "patch/plan.h"

#include "patch/functions.h"
#include "symbols/demangle.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

struct survey {
    const struct rule_table *table;
    const struct pattern *own; /* names the API and its functions */
    struct stat file;
    bool has_api;
    function_list functions;
    unsigned marks;
};

/* The rule for a function, or for a copy of it that the compiler has specialised. */
static const struct rule *rule_of(const struct survey *survey, const char *symbol)
{
    char name[128] = "";
    /* Hashing a large program's C++ names would be most of the work. */
    if (strncmp(symbol, "_Z", 2) != 0)
        strncat(name, symbol, MIN(strcspn(symbol, "."), sizeof name - 1));
    const struct rule *rule = *name ? rules_find(survey->table, name, 0) : NULL;
    return rule && rule->traits & TRAIT_COMPILED_IN && rule->api == survey->own->number ? rule : NULL;
}

static bool changes_handles(const struct rule *rule)
{
    return rule && rule->effect_kinds & ~(1U << EFFECT_USE);
}

static bool is_own(const struct survey *survey, const struct function *function)
{
    char *name = demangle(function->symbol);
    bool fits = fnmatch(rules_text(survey->table, survey->own->text), name, FNM_EXTMATCH) == 0;
    free(name);
    return fits;
}

static bool is_public(const struct function *function)
{
    return strncmp(function->symbol, "_Z", 2) != 0 && !strchr(function->symbol, '.');
}

/* Whether its bytes could be a call or jump to one of these. That is far quicker than decoding a whole
 * program. */
static bool calls_any(const struct function *caller, struct map *callees)
{
    for (uint64_t i = 0; i + PATCH_JUMP <= caller->code.size; i++) {
        int32_t distance;
        if ((caller->code.bytes[i] | 1) != 0xe9)
            continue;
        memcpy(&distance, &caller->code.bytes[i + 1], sizeof distance);
        if (map_get(callees, caller->code.address + i + PATCH_JUMP + (uint64_t)distance, 0))
            return true;
    }
    return false;
}

/* Only inlining lets the program's code call the library's private functions. Returns such a caller, or NULL.
 */
static const struct function *find_inlining(struct survey *survey)
{
    function_list *functions = &survey->functions;
    unsigned mark = ++survey->marks;
    vec_each (function, functions)
        if (changes_handles(rule_of(survey, function->symbol)))
            functions_mark_reach(functions, functions_find(functions, function->code.address), mark);
    struct map private = {0};
    vec_each (function, functions)
        if (function->mark == mark && !is_public(function) && is_own(survey, function))
            map_set(&private, function->code.address, 0, true);
    vec_each (function, functions) {
        if (!is_public(function) || !is_own(survey, function))
            continue;
        functions_mark_reach(functions, functions_find(functions, function->code.address), mark);
        if (map_get(&private, function->code.address, 0))
            map_remove(&private, map_find(&private, function->code.address, 0));
    }
    const struct function *found = NULL;
    vec_each (function, functions)
        if (!found && functions_find(functions, function->code.address)->mark != mark &&
            calls_any(function, &private) && !is_own(survey, function))
            found = function;
    map_clear(&private);
    return found;
}

/* Where a function calls nothing unknown, the compiler may let its callers keep values in the registers that
 * a hook uses. */
static bool plan_function(struct survey *survey, struct function *function, struct patch *patch)
{
    *patch = (struct patch){.device = survey->file.st_dev, .inode = survey->file.st_ino};
    patch->rule = (uint32_t)(rule_of(survey, function->symbol) - rules_all(survey->table));
    return functions_mark_reach(&survey->functions, function, ++survey->marks) &&
           decoder_displace(function->code, function_branches(function), patch);
}

/* Returns NULL, or the obstacle, for the caller to free. */
static char *plan_api(struct patch_plan *plan, struct survey *survey)
{
    const char *no_decoder = decoder_load();
    if (no_decoder)
        return copy_text(no_decoder);
    const struct function *caller = find_inlining(survey);
    if (caller) {
        char *name = demangle(caller->symbol);
        char *obstacle = format("it is inlined into %.60s; build it in a file of its own, without LTO", name);
        free(name);
        return obstacle;
    }
    size_t first = plan->patches.count;
    vec_each (function, &survey->functions) {
        const struct rule *rule = is_public(function) ? rule_of(survey, function->symbol) : NULL;
        struct patch patch;
        bool is_safe = rule && plan_function(survey, function, &patch);
        /* A linker may fold equal functions into one. */
        if (is_safe && (plan->patches.count == first ||
                        plan->patches.items[plan->patches.count - 1].address != patch.address))
            *vec_add(&plan->patches) = patch;
        if (!is_safe && changes_handles(rule)) {
            plan->patches.count = first;
            return format("%s cannot be patched safely", function->symbol);
        }
    }
    return NULL;
}

static void look_for_api(void *data, const char *symbol, struct code code)
{
    struct survey *survey = data;
    (void)code;
    survey->has_api |= changes_handles(rule_of(survey, symbol));
}

static bool is_planned(const struct patch_plan *plan, const struct stat *file)
{
    vec_each (patch, &plan->patches)
        if (patch->device == file->st_dev && patch->inode == file->st_ino)
            return true;
    return false;
}

bool patch_plan_add(struct patch_plan *plan, const struct rule_table *table, const char *path)
{
    struct stat file;
    int fd = stat(path, &file) == 0 && S_ISREG(file.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    bool has_symbols = elf && elf_kind(elf) == ELF_K_ELF;
    bool is_new = !is_planned(plan, &file);
    for (size_t i = 0; has_symbols && is_new && i < table->pattern_count; i++) {
        struct survey survey = {.table = table, .own = &rules_patterns(table)[i], .file = file};
        if (survey.own->kind == PATTERN_OWN)
            has_symbols = functions_each(elf, look_for_api, &survey);
        if (!survey.has_api)
            continue;
        survey.functions = functions_read(elf);
        char *obstacle = plan_api(plan, &survey);
        if (obstacle)
            text_list_add_once(&plan->obstacles,
                               format("%s were not seen, since %s", file_name(path), obstacle));
        free(obstacle);
        functions_free(&survey.functions);
    }
    elf_end(elf);
    close(fd);
    return has_symbols;
}
