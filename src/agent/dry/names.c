#include "agent/dry/names.h"

#include "agent/shells/shell.h"
#include "bare/text.h"

/* Programs try "f_v3" to learn whether there is one, and would then call it in place of an "f" that has a
 * row. */
static bool is_guess(const char *name)
{
    char stem[256] = "";
    if (!text_append(stem, sizeof stem, name))
        return true;
    for (char *cut; (cut = strrchr(stem, '_')) && cut > stem;) {
        *cut = '\0';
        if (rules_find(&dry_link.cache, stem, INT32_MAX) || rules_find(&dry_link.cache, stem, 0))
            return true;
    }
    return false;
}

static uintptr_t stub_for(const struct rule *rule, const char *name, bool is_claimed)
{
    if (rule && rule->answer)
        return shell_stub(&dry_link, rule, name);
    return is_claimed && !is_guess(name) ? shell_stub(&dry_link, NULL, name) : 0;
}

uint64_t names_look_up(const struct request *request)
{
    const char *name = (const char *)request_get(request, ROLE_name);
    uint32_t version = (uint32_t)request_get(request, ROLE_version);
    if (!name)
        return 0;
    const struct rule *rule = rules_find(&dry_link.cache, name, version ? version : INT32_MAX);
    /* A runtime also hands out the functions of its driver. */
    bool is_claimed = false;
    for (uint16_t library = 1; library <= dry_link.rules->simulated_count; library++)
        is_claimed |= shell_claims(&dry_link, library, name);
    return stub_for(rule ? rule : rules_find(&dry_link.cache, name, 0), name, is_claimed);
}

void names_note_unanswered(struct hook *hook)
{
    if (!__atomic_exchange_n(&hook->warned, true, __ATOMIC_RELAXED))
        run_note_unanswered(dry_link.run, dry_link.unknown_names + hook->unknown_name);
}

uintptr_t names_find(void *call)
{
    const uint64_t *arguments = ((struct call *)call)->registers;
    const char *name = (const char *)arguments[1];
    const struct simulation *simulation = &dry_link.simulation;
    for (uint32_t i = 0; i < load_acquire(&simulation->shell_count); i++) {
        struct shell *shell = load_acquire(&simulation->shells[i]);
        if (!shell || (uintptr_t)shell->map != arguments[0] || shell_find(shell, name))
            continue;
        if (shell_claims(&dry_link, shell->library, name))
            shell_define(shell, name, stub_for(rules_find(&dry_link.cache, name, 0), name, true));
    }
    return 0;
}
