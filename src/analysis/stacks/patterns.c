#include "analysis/stacks/patterns.h"

#include <fnmatch.h>

static const struct rule_table *table;

void patterns_adopt(const struct rule_table *built_in)
{
    table = built_in;
}

static const struct pattern *find(enum pattern_kind kind, const char *text)
{
    const struct pattern *all = rules_patterns(table);
    for (const struct pattern *pattern = all; text && pattern < all + table->pattern_count; pattern++)
        if (pattern->kind == kind && fnmatch(rules_text(table, pattern->text), text, FNM_EXTMATCH) == 0)
            return pattern;
    return NULL;
}

bool patterns_fit(enum pattern_kind kind, const char *text)
{
    return find(kind, text);
}

uint64_t patterns_number(enum pattern_kind kind, const char *text)
{
    const struct pattern *pattern = find(kind, text);
    return pattern ? pattern->number : 0;
}

const char *patterns_at(enum pattern_kind kind, size_t index)
{
    const struct pattern *all = rules_patterns(table);
    for (const struct pattern *pattern = all; pattern < all + table->pattern_count; pattern++)
        if (pattern->kind == kind && !index--)
            return rules_text(table, pattern->text);
    return NULL;
}

const char *patterns_sentence(enum pattern_kind kind, const char *text)
{
    const struct pattern *pattern = find(kind, text);
    return pattern && pattern->number ? rules_text(table, pattern->number) : NULL;
}
