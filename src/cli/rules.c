#include "cli/rules.h"

#include "base/fail.h"
#include "precompile/built_in.h"

struct spec *rules_load_spec(const struct options *options)
{
    struct spec *spec = spec_new(&options->switches);
    vec_each (path, &options->specs) {
        char *error = spec_add_file(spec, *path);
        if (error)
            fail("%s", error);
    }
    vec_each (name, &options->switches)
        if (!spec_has_switch(spec, *name))
            fail("no .api file has a switch '%s'; one declares it with 'switch %s \"HELP\"'", *name, *name);
    if (options->classes.count > CLASS_PATTERNS_MAX)
        fail("--objc-class can be given at most %d times; one pattern can match many classes",
             CLASS_PATTERNS_MAX);
    vec_each (pattern, &options->classes)
        spec_add_class_pattern(spec, *pattern);
    return spec;
}

struct rule_set rules_load(const struct options *options)
{
    struct rule_set rules = {.class_patterns = &options->classes};
    rules.table = built_in_rules(&rules.size);
    if (!options->specs.count && !options->classes.count && !options->switches.count)
        return rules;
    struct spec *spec = rules_load_spec(options);
    rules.table = spec_compile(spec, &rules.size);
    rules.wrappers = spec->wrappers;
    spec->wrappers = (text_list){0};
    spec_free(spec);
    return rules;
}

void rules_free(struct rule_set *rules)
{
    if (rules->table != built_in_rules(NULL))
        free((void *)rules->table);
    text_list_free(&rules->wrappers);
}
