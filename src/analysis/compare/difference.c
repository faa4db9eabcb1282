#include "analysis/compare/difference.h"

#include "analysis/compare/matching.h"
#include "analysis/verdict/findings.h"

/* The findings at one call site, which may be a growing and a constant one. */
typedef VEC(struct finding *) site;
typedef VEC(site) site_list;

static site_list list_sites(const struct verdict *verdict, mark_list *marks)
{
    site_list sites = {0};
    struct map numbers = {0};
    vec_each (finding, &verdict->findings) {
        struct site_mark mark = mark_from_finding(finding, finding_family(finding));
        uint64_t key = hash_mix(mark.likeness, frame_key(finding_site(finding)));
        size_t number = sites.count ? map_get(&numbers, key, 0) : 0;
        if (!number) {
            mark.index = sites.count;
            *vec_add(marks) = mark;
            (void)vec_add(&sites);
            map_set(&numbers, key, 0, number = sites.count);
        }
        *vec_add(&sites.items[number - 1]) = finding;
    }
    map_clear(&numbers);
    return sites;
}

static void free_sites(site_list *sites)
{
    vec_each (one, sites)
        free(one->items);
    free(sites->items);
}

enum closeness { SAME_STACK, SAME_FUNCTIONS, SAME_SITE };

static uint64_t key_of(const struct stack *stack, enum closeness closeness)
{
    uint64_t key = closeness == SAME_STACK ? (uintptr_t)stack : 0;
    for (size_t i = 0; closeness == SAME_FUNCTIONS && i < stack->frames.count; i++)
        key = hash_text(key, stack->frames.items[i].place->function);
    return key;
}

typedef VEC(struct counted_stack) stack_list;

static void take_from(struct counted_stack *counted, uint64_t count)
{
    counted->bytes -= (uint64_t)((long double)counted->bytes * count / counted->count);
    counted->count -= count;
}

/* Pools the credits by key, cancels what it can, and leaves the rest in `credits`. */
static void cancel(const site *later, stack_list *credits, enum closeness closeness)
{
    if (!credits->items)
        return;
    struct map numbers = {0};
    vec_each (credit, credits) {
        uint64_t key = key_of(credit->stack, closeness);
        size_t number = map_get(&numbers, key, 0);
        if (number) {
            credits->items[number - 1].count += credit->count;
            credit->count = 0;
        } else {
            map_set(&numbers, key, 0, (size_t)(credit - credits->items) + 1);
        }
    }
    /* The mildest finding first, so that a constant cache is cancelled before a leak. */
    for (size_t i = later->count; i-- > 0;) {
        vec_each (counted, &later->items[i]->stacks) {
            size_t number = map_get(&numbers, key_of(counted->stack, closeness), 0);
            uint64_t common = number ? MIN(counted->count, credits->items[number - 1].count) : 0;
            if (common) {
                take_from(counted, common);
                credits->items[number - 1].count -= common;
            }
        }
    }
    map_clear(&numbers);
}

static void subtract(const site *later, const site *earlier)
{
    stack_list credits = {0};
    vec_each (finding, earlier)
        vec_each (counted, &(*finding)->stacks)
            *vec_add(&credits) = *counted;
    for (enum closeness closeness = SAME_STACK; closeness <= SAME_SITE; closeness++)
        cancel(later, &credits, closeness);
    free(credits.items);
}

/* A cache that the first run was too short to fill. */
static bool has_levelled_off(const struct finding *finding)
{
    size_t peak = 0;
    for (size_t i = 0; i < HISTORY_POINTS; i++)
        peak = finding->history[i] > finding->history[peak] ? i : peak;
    return finding->trend == TREND_CONSTANT && peak < HISTORY_POINTS / 2;
}

/* `earlier` may be empty. Handles come and go, and a run may have ended at any point of that swing. */
static void weigh_remainder(struct finding *finding, const site *earlier)
{
    uint64_t swing = finding->swing;
    vec_each (other, earlier)
        swing = MAX(swing, (*other)->swing);
    uint64_t remainder = 0;
    vec_each (counted, &finding->stacks)
        remainder += counted->count;
    if (remainder <= swing) {
        finding->stacks.count = 0;
    } else if (earlier->count && !has_levelled_off(finding)) {
        /* What both runs hold, and this one more of, grows with the work however slowly. */
        finding->trend = TREND_GROWING;
        finding->severity = SEVERITY_ERROR;
    }
}

/* One handle that is replaced by ever larger ones is as many in both runs. */
static bool grows_in_bytes_beyond(const site *later, const site *earlier)
{
    uint64_t bytes = 0;
    vec_each (finding, earlier)
        bytes += (*finding)->bytes;
    const struct finding *worst = later->items[0];
    return worst->by_bytes && finding_grows(worst) && worst->bytes > bytes;
}

static void compare(const site *later, const site *earlier, enum comparison comparison)
{
    if (grows_in_bytes_beyond(later, earlier))
        return;
    subtract(later, earlier);
    vec_each (finding, later)
        if (finding_family(*finding) == FINDING_LEAK && comparison == BEYOND_SWING)
            weigh_remainder(*finding, earlier);
}

void difference_take(struct verdict *later, const struct verdict *earlier, enum comparison comparison)
{
    mark_list earlier_marks = {0};
    mark_list later_marks = {0};
    site_list earlier_sites = list_sites(earlier, &earlier_marks);
    site_list later_sites = list_sites(later, &later_marks);
    marks_match(&earlier_marks, &later_marks);
    vec_each (mark, &later_marks)
        if (later_sites.items)
            compare(&later_sites.items[mark->index],
                    mark->match && earlier_sites.items ? &earlier_sites.items[mark->match->index]
                                                       : &(site){0},
                    comparison);
    free_sites(&earlier_sites);
    free_sites(&later_sites);
    free(earlier_marks.items);
    free(later_marks.items);
    findings_rank(later);
    later->kind = VERDICT_OF_DIFFERENCE;
}
