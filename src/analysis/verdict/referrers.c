#include "analysis/verdict/referrers.h"

#include "formats/recording.h"

#include <string.h>

/* Beyond so many, a search for each would cost more than the rare ones are worth. */
enum { GATHERED_MAX = 256 };

void referrers_add(referrer_list *list, const struct referrer *referrer)
{
    vec_each (known, list) {
        if (known->pattern != referrer->pattern)
            continue;
        struct referrer sum = referrer->bytes > known->bytes ? *referrer : *known;
        sum.count = known->count + referrer->count;
        sum.bytes = known->bytes + referrer->bytes;
        *known = sum;
        return;
    }
    if (list->count < GATHERED_MAX)
        *vec_add(list) = *referrer;
}

void referrers_add_all(referrer_list *list, const referrer_list *others)
{
    vec_each (other, others)
        referrers_add(list, other);
}

static int commonest_first(const void *left, const void *right)
{
    const struct referrer *a = left;
    const struct referrer *b = right;
    return a->count != b->count ? ORDER(b->count, a->count) : strcmp(a->path, b->path);
}

static int largest_first(const void *left, const void *right)
{
    const struct referrer *a = left;
    const struct referrer *b = right;
    return a->bytes != b->bytes ? ORDER(b->bytes, a->bytes) : commonest_first(a, b);
}

void referrers_rank(referrer_list *list, bool by_bytes)
{
    vec_sort(list, by_bytes ? largest_first : commonest_first);
    list->count = MIN(list->count, REC_REFERRERS_MAX);
}
