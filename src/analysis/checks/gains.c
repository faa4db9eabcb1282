#include "analysis/checks/gains.h"

#include "analysis/checks/caches.h"
#include "analysis/stacks/wrappers.h"

struct balance {
    int64_t count, bytes;
};

struct ledger {
    VEC(struct balance) balances;
    struct map numbers;
};

static struct balance *balance_of(struct ledger *ledger, uint64_t key)
{
    size_t number = map_get(&ledger->numbers, key, 0);
    if (!number || !ledger->balances.items) {
        vec_add(&ledger->balances);
        map_set(&ledger->numbers, key, 0, number = ledger->balances.count);
    }
    return &ledger->balances.items[number - 1];
}

static void enter(struct ledger *ledger, uint64_t key, const struct origin *origin)
{
    struct balance *balance = balance_of(ledger, key);
    balance->count -= (int64_t)origin->at_mark.count;
    balance->bytes -= (int64_t)origin->at_mark.bytes;
    vec_each (tally, &origin->tallies) {
        balance->count += (int64_t)tally->live;
        balance->bytes += (int64_t)tally->bytes;
    }
}

static bool has_risen(struct ledger *ledger, uint64_t key)
{
    const struct balance *balance = balance_of(ledger, key);
    return balance->count > 0 || balance->bytes > 0;
}

static uint64_t type_key(const struct origin *origin)
{
    return hash_text(hash_text(0, origin->api), origin->type);
}

static uint64_t site_key(const struct origin *origin, const struct stack *stack)
{
    return hash_mix(type_key(origin), frame_key(stack_site(stack)));
}

/* Such a framework fills its caches when it likes, so they count only if the program's objects lead to them.
 */
static bool is_up_to_framework(const struct origin *origin, const struct stack *stack)
{
    vec_each (referrer, &origin->referrers)
        if (!(referrer->flags & REC_REFERRER_LIBRARY) || origin->flags & REC_TALLY_TRUSTED)
            return false;
    return caches_explain(origin, stack) || caches_blind_spot(origin, stack) ||
           (!(origin->flags & REC_TALLY_TRUSTED) && caches_are_left_on_purpose(origin, stack));
}

static bool has_changed(const struct origin *origin)
{
    return origin_kept(origin) || series_live(&origin->tallies) != origin->at_mark.count;
}

/* A handle that only takes an older one's place, as a variable's new value does, is no gain. */
struct judgement *gains_judge(struct examination *examination, const origin_list *origins)
{
    struct judgement *judgements = allocate(origins->count, sizeof *judgements);
    struct ledger ledger = {0};
    /* Naming a stack takes longer than all the rest, and a type that has not risen at all needs none. */
    vec_each (origin, origins)
        if (origin_counts(origin))
            enter(&ledger, ~type_key(origin), origin);
    for (size_t i = 0; i < origins->count; i++) {
        const struct origin *origin = &origins->items[i];
        bool counts = (origin->flags & REC_TALLY_BORROWED || has_risen(&ledger, ~type_key(origin))) &&
                      origin->caller == BY_PROGRAM && !(origin->flags & REC_TALLY_ARENA) &&
                      has_changed(origin);
        const struct stack *stack = counts ? examination_stack(examination, origin->stack) : NULL;
        if (!stack || wrappers_is_private(stack, origin->type) || is_up_to_framework(origin, stack))
            continue;
        judgements[i].stack = stack;
        enter(&ledger, type_key(origin), origin);
        enter(&ledger, site_key(origin, stack), origin);
    }
    for (size_t i = 0; i < origins->count; i++) {
        const struct origin *origin = &origins->items[i];
        const struct stack *stack = judgements[i].stack;
        if (stack && !(has_risen(&ledger, type_key(origin)) && has_risen(&ledger, site_key(origin, stack))))
            judgements[i].stack = NULL;
    }
    free(ledger.balances.items);
    map_clear(&ledger.numbers);
    return judgements;
}
