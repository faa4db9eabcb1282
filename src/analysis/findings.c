#include "analysis/findings.h"

struct finding *findings_count(struct verdict *verdict, const struct finding *like, const struct stack *stack,
                               int pid, uint64_t count)
{
    uint64_t key =
        hash_text(hash_text(hash_text(frame_key(stack_site(stack)), like->api), like->type), stack->call);
    uint32_t variety =
        ((like->kind * REC_MISUSE_KINDS + like->misuse) * SEVERITY_NEVER + like->severity) * 2 +
        like->growing;
    size_t number = map_get(&verdict->findings_by_key, key, variety);
    if (!number) {
        *vec_add(&verdict->findings) = *like;
        number = verdict->findings.count;
        map_set(&verdict->findings_by_key, key, variety, number);
    }
    struct finding *finding = &verdict->findings.items[number - 1];
    finding->call = stack->call;
    finding->count += count;
    *vec_add(&finding->stacks) = (struct counted_stack){stack, count};
    if (!finding->pids.count || finding->pids.items[finding->pids.count - 1] != pid)
        *vec_add(&finding->pids) = pid;
    return finding;
}

/* An order that is the same in every run, and in which only a stack equals itself. */
static int by_frames(const struct stack *a, const struct stack *b)
{
    for (size_t i = 0; a != b && i < MIN(a->frames.count, b->frames.count); i++) {
        const struct place *x = a->frames.items[i].place;
        const struct place *y = b->frames.items[i].place;
        if (x->line != y->line || x->address != y->address)
            return x->line != y->line ? ORDER(x->line, y->line) : ORDER(x->address, y->address);
    }
    return ORDER((uintptr_t)a, (uintptr_t)b);
}

static int by_stack(const void *a, const void *b)
{
    return by_frames(((const struct counted_stack *)a)->stack, ((const struct counted_stack *)b)->stack);
}

static int commonest_first(const void *left, const void *right)
{
    const struct counted_stack *a = left;
    const struct counted_stack *b = right;
    return a->count != b->count ? ORDER(b->count, a->count) : by_frames(a->stack, b->stack);
}

static void merge_stacks(struct finding *finding)
{
    vec_sort(&finding->stacks, by_stack);
    size_t kept = 0;
    vec_each (stack, &finding->stacks) {
        if (kept && finding->stacks.items[kept - 1].stack == stack->stack)
            finding->stacks.items[kept - 1].count += stack->count;
        else
            finding->stacks.items[kept++] = *stack;
    }
    finding->stacks.count = kept;
    vec_sort(&finding->stacks, commonest_first);
}

static int by_role_and_stack(const void *left, const void *right)
{
    const struct related_stack *a = left;
    const struct related_stack *b = right;
    if (a->other_handle != b->other_handle)
        return ORDER(a->other_handle, b->other_handle);
    return a->role != b->role ? ORDER(a->role, b->role) : by_frames(a->stack, b->stack);
}

static int likeliest_first(const void *left, const void *right)
{
    const struct related_stack *a = left;
    const struct related_stack *b = right;
    return a->role == b->role && a->other_handle == b->other_handle && a->count != b->count
               ? ORDER(b->count, a->count)
               : by_role_and_stack(a, b);
}

static void merge_related(struct finding *finding)
{
    vec_sort(&finding->related, by_role_and_stack);
    size_t kept = 0;
    vec_each (related, &finding->related) {
        struct related_stack *last = kept ? &finding->related.items[kept - 1] : NULL;
        if (last && by_role_and_stack(last, related) == 0) {
            last->count += related->count;
            last->uncertain &= related->uncertain;
        } else {
            finding->related.items[kept++] = *related;
        }
    }
    finding->related.count = kept;
    vec_sort(&finding->related, likeliest_first);
}

/* A handle of unknown size still costs the driver something. */
static uint64_t weight(const struct finding *finding)
{
    enum { BYTES_PER_HANDLE = 1024 };
    return finding->bytes + finding->count * BYTES_PER_HANDLE;
}

static int worst_first(const void *left, const void *right)
{
    const struct finding *a = left;
    const struct finding *b = right;
    if (a->severity != b->severity)
        return ORDER(b->severity, a->severity);
    if (finding_is_misuse(a) != finding_is_misuse(b))
        return ORDER(finding_is_misuse(b), finding_is_misuse(a));
    if (a->fatal != b->fatal)
        return ORDER(b->fatal, a->fatal);
    if (a->kind != b->kind && a->severity == SEVERITY_NOTE)
        return ORDER(b->kind, a->kind);
    if (weight(a) != weight(b))
        return ORDER(weight(b), weight(a));
    return by_frames(a->stacks.items[0].stack, b->stacks.items[0].stack);
}

void findings_rank(struct verdict *verdict)
{
    vec_each (finding, &verdict->findings) {
        merge_stacks(finding);
        merge_related(finding);
    }
    vec_sort(&verdict->findings, worst_first);
}
