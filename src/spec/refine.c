/* A refinement adds to a row that exists. The two are merged into one tree, which is compiled in its place.
 */
#include "spec/row.h"

static bool is_placed_as_integer(const struct node *entry)
{
    return entry->kind != NODE_FLOAT && entry->kind != NODE_STRUCT && entry->kind != NODE_HIDDEN;
}

/* A '_' keeps the row's entry, and so does leaving out the last ones. */
static struct node *merge_entries(struct compiler *compiler, const struct node *row, const struct node *added)
{
    struct node *merged = NULL;
    struct node **end = &merged;
    each_node (entry, row->entries) {
        bool replaces = added && added->kind != NODE_IGNORED;
        if (replaces && added->kind != entry->kind &&
            !(is_placed_as_integer(added) && is_placed_as_integer(entry)))
            compile_error(compiler, "'%s' cannot take the place of '%s', which is passed in another way",
                          added->form, entry->form);
        bool joins = replaces && entry->kind == NODE_FIELDS && added->kind == NODE_MEMBER;
        *end = tree_copy(&compiler->spec->forest, replaces && !joins ? added : entry);
        if (joins)
            (*end)->words = tree_copy(&compiler->spec->forest, added);
        end = &(*end)->next;
        added = added ? added->next : NULL;
    }
    if (added)
        compile_error(compiler, "this has more arguments than the row that it refines");
    return merged;
}

/* A row has one part in the work, so a new one replaces the old. Its look-up names are already known. */
static struct node *merge_words(struct compiler *compiler, const struct node *row, struct node *added)
{
    bool has_part = false;
    each_node (word, added) {
        has_part |= word->kind == NODE_PART;
        if (word->kind == NODE_ALSO || word->kind == NODE_ALSO_SUFFIX || word->kind == NODE_IS ||
            word->kind == NODE_VARIANT)
            compile_error(compiler, "a refinement cannot add names; give the other function a row");
    }
    struct node *merged = NULL;
    struct node **end = &merged;
    each_node (word, row->words) {
        if (word->kind == NODE_IS || (word->kind == NODE_PART && has_part))
            continue;
        *end = tree_copy(&compiler->spec->forest, word);
        end = &(*end)->next;
    }
    *end = added;
    return merged;
}

static void refine(struct compiler *compiler, const struct node *refinement, const char *name)
{
    struct spec *spec = compiler->spec;
    const struct spec_rule *known = spec_find_rule(spec, name);
    if (!known || !known->row) {
        compile_error(compiler, "%s has no row to refine", name);
        return;
    }
    struct node *merged = tree_copy(&spec->forest, known->row);
    merged->text = tree_keep_text(&spec->forest, name);
    merged->entries = merge_entries(compiler, known->row, refinement->entries);
    merged->words = merge_words(compiler, known->row, refinement->words);
    if (compiler->error)
        return;
    /* It is still a row of its own API, and says nothing of this file's work. */
    struct compiler there = *compiler;
    there.api = known->compiled.api;
    compile_row(&there, merged, known->row);
    compiler->error = there.error;
}

void compile_refinement(struct compiler *compiler, const struct node *refinement)
{
    text_list names = {0};
    names_spell_out(compiler, refinement->text, &names);
    vec_each (name, &names)
        refine(compiler, refinement, *name);
    text_list_free(&names);
}
