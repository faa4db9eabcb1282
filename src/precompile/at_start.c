/* A build for another machine cannot run its own programs, so its command compiles the table each time. */
#include "precompile/built_in.h"
#include "spec/spec.h"

const struct rule_table *built_in_rules(size_t *size)
{
    static const text_list no_switches;
    static struct rule_table *table;
    static size_t table_size;
    if (!table) {
        struct spec *spec = spec_new(&no_switches);
        table = spec_compile(spec, &table_size);
        spec_free(spec);
    }
    if (size)
        *size = table_size;
    return table;
}
