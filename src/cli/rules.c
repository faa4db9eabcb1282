#include "cli/rules.h"

#include "base/fail.h"
#include "precompile/table.h"

struct spec *rules_load_spec(const struct options *options)
{
    struct spec *spec = spec_new(options->torch_cpu);
    vec_each (path, &options->specs) {
        char *error = spec_add_file(spec, *path);
        if (error)
            fail("%s", error);
    }
    if (options->classes.count > CLASS_PATTERNS_MAX)
        fail("--objc-class can be given at most %d times; one pattern can match many classes",
             CLASS_PATTERNS_MAX);
    vec_each (pattern, &options->classes)
        spec_add_class_pattern(spec, *pattern);
    return spec;
}

struct rule_set rules_load(const struct options *options)
{
    struct rule_set rules = {precompiled_rules, precompiled_rules_size, &options->classes};
    if (rules.size && !options->specs.count && !options->classes.count && !options->torch_cpu)
        return rules;
    struct spec *spec = rules_load_spec(options);
    rules.table = spec_compile(spec, &rules.size);
    spec_free(spec);
    return rules;
}

void rules_free(struct rule_set *rules)
{
    if (rules->table != precompiled_rules)
        free((void *)rules->table);
}
