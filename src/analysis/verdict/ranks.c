#include "analysis/verdict/ranks.h"

struct rank_count {
    int rank;
    uint64_t count;
};

static int by_count(const void *a, const void *b)
{
    return ORDER(((const struct rank_count *)a)->count, ((const struct rank_count *)b)->count);
}

static int by_number(const void *a, const void *b)
{
    return ORDER(*(const int *)a, *(const int *)b);
}

static bool is_far_above(uint64_t count, uint64_t other)
{
    return other ? count >= 2 * other && count - other >= 4 : count > 0;
}

/* Only one rank can be the odd one: far above all the others, or far below them. */
static void find_odd_rank(struct finding *finding, struct rank_count *counts, size_t ranks)
{
    qsort(counts, ranks, sizeof *counts, by_count);
    const struct rank_count *odd = is_far_above(counts[ranks - 1].count, counts[ranks - 2].count)
                                       ? &counts[ranks - 1]
                                   : ranks > 2 && is_far_above(counts[1].count, counts[0].count) ? &counts[0]
                                                                                                 : NULL;
    if (odd) {
        finding->odd_rank = odd->rank;
        finding->odd_count = odd->count;
        finding->usual_count = counts[(ranks - (odd != counts)) / 2].count;
    }
}

void ranks_compare(struct verdict *verdict)
{
    VEC(int) ranks = {0};
    struct map numbers = {0};
    vec_each (process, &verdict->processes) {
        if (process->rank != NO_RANK && !map_get(&numbers, (uint64_t)process->rank, 0)) {
            *vec_add(&ranks) = process->rank;
            map_set(&numbers, (uint64_t)process->rank, 0, ranks.count);
        }
    }
    verdict->rank_count = ranks.count;
    struct rank_count *counts = allocate(ranks.count, sizeof *counts);
    vec_each (finding, &verdict->findings) {
        finding->odd_rank = NO_RANK;
        finding->ranks.count = 0;
        for (size_t i = 0; i < ranks.count; i++)
            counts[i] = (struct rank_count){ranks.items[i], 0};
        vec_each (share, &finding->shares) {
            int rank = verdict->processes.items[share->process].rank;
            struct rank_count *own =
                rank == NO_RANK ? NULL : &counts[map_get(&numbers, (uint64_t)rank, 0) - 1];
            if (own && !own->count)
                *vec_add(&finding->ranks) = rank;
            if (own)
                own->count += share->count;
        }
        vec_sort(&finding->ranks, by_number);
        if (ranks.count > 1)
            find_odd_rank(finding, counts, ranks.count);
    }
    free(counts);
    free(ranks.items);
    map_clear(&numbers);
}
