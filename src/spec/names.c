/* The names that share one row, and the rule that each of them gets. */
#include "spec/row.h"

/* Adds every name that a pattern such as "f{32,64}" stands for. */
static void spell_out(struct scanner *in, const char *pattern, text_list *names)
{
    size_t next = names->count;
    *vec_add(names) = copy_text(pattern);
    while (next < names->count && !in->error) {
        char *name = names->items[next];
        const char *open = strchr(name, '{');
        if (!open) {
            next++;
            continue;
        }
        const char *close = strchr(open, '}');
        /* The first choice takes the pattern's place, and the others wait at the end. */
        for (const char *before = open; before < close;) {
            int length = (int)strcspn(before + 1, ",}");
            char *chosen = format("%.*s%.*s%s", (int)(open - name), name, length, before + 1, close + 1);
            *(before == open ? &names->items[next] : vec_add(names)) = chosen;
            before += 1 + length;
        }
        free(name);
        if (names->count > RULES_MAX)
            scanner_error(in, "the row has more than %d names", RULES_MAX);
    }
}

/* A user's row replaces a built-in one, so that a file still loads once caulk has learnt its functions. */
static struct rule *claim_rule(struct row *row, const char *name)
{
    struct spec *spec = row->parser->spec;
    struct rule *rule = spec_add_rule(spec, name);
    if (rule)
        return rule;
    rule = &spec->rules.items[map_get(&spec->rules_by_name, hash_text(0, name), rules_hash(name)) - 1];
    if (rule->name >= spec->built_in_texts || rule->kind == RULE_EXIT) {
        scanner_error(row->in, "%s already has a row", name);
        return NULL;
    }
    *rule = (struct rule){.name = spec_store_text(spec, name),
                          .hash = rule->hash,
                          .first_effect = (uint32_t)spec->effects.count,
                          .part = rule->part};
    return rule;
}

bool names_begin(struct row *row)
{
    if (row->in->kind == TOKEN_WORD)
        spell_out(row->in, row->in->token, &row->names);
    else
        *vec_add(&row->names) = copy_text(row->in->token);
    row->own_names = row->names.count;
    row->rule = claim_rule(row, row->names.items[0]);
    if (!row->rule) {
        text_list_free(&row->names);
        return false;
    }
    row->replaced_part = row->rule->part;
    row->rule->part = PART_NONE;
    scanner_next(row->in);
    return true;
}

void names_parse_also(struct row *row)
{
    char text[TOKEN_MAX];
    bool is_suffix = scanner_accept(row->in, "+");
    if (!scanner_take(row->in, TOKEN_WORD, "another name of the function", text))
        return;
    for (size_t i = 0; i < (is_suffix ? row->own_names : 1) && !row->in->error; i++) {
        char *pattern = format("%s%s", is_suffix ? row->names.items[i] : "", text);
        spell_out(row->in, pattern, &row->names);
        free(pattern);
    }
}

void names_finish(struct row *row)
{
    struct spec *spec = row->parser->spec;
    /* A copy, since adding a rule moves the others. */
    const struct rule rule = *row->rule;
    if (!rule.part)
        row->rule->part = row->replaced_part;
    if (row->alias[0] && row->own_names > 1)
        scanner_error(row->in,
                      "a look-up gives one function, so a row with 'is' cannot have a choice of names");
    if (row->alias[0])
        spec_add_alias(spec, row->alias, MAX(row->alias_since, 1), rule.name);
    for (size_t i = 1; i < row->names.count && !row->in->error; i++) {
        struct rule *twin = claim_rule(row, row->names.items[i]);
        if (!twin)
            break;
        const struct rule claimed = *twin;
        *twin = rule;
        twin->name = claimed.name;
        twin->hash = claimed.hash;
        twin->part = rule.part ? rule.part : claimed.part;
    }
    text_list_free(&row->names);
}
