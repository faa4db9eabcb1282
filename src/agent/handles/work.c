#include "agent/handles/work.h"

#include "agent/handles/service.h"
#include "agent/stacks/site.h"
#include "formats/history.h"

/* A stack costs more than all the rest of a call. So once nothing has risen for long, they are sampled. */
enum { EXACT_CALLS = 4096, SAMPLE_BITS = 4 };

static uint64_t next_random(const struct thread *thread)
{
    return thread->work.random * 6364136223846793005ULL + 1442695040888963407ULL;
}

/* For how many calls this one stands, which may be none. */
static uint32_t sample(struct thread *thread)
{
    if (thread->work.exact_calls)
        return 1;
    thread->work.random = next_random(thread);
    return thread->work.random >> (64 - SAMPLE_BITS) ? 0 : 1 << SAMPLE_BITS;
}

bool work_skip_turnover(struct thread *thread)
{
    const struct process *process = thread->process;
    uint64_t random = next_random(thread);
    if (thread->work.exact_calls || load_relaxed(&process->has_risen) ||
        load_relaxed(&process->round) != thread->work.round || !(random >> (64 - SAMPLE_BITS)))
        return false;
    thread->work.random = random;
    return true;
}

static uint32_t begin_work(struct thread *thread)
{
    struct process *process = thread->process;
    if (unlikely(load_relaxed(&process->has_risen))) {
        store_relaxed(&process->has_risen, false);
        fetch_add(&process->round, 1);
    }
    uint32_t round = load_relaxed(&process->round);
    thread->work.exact_calls =
        round != thread->work.round ? EXACT_CALLS : thread->work.exact_calls - !!thread->work.exact_calls;
    thread->work.round = round;
    return sample(thread);
}

static COLD rec_ref find_slowly(struct thread *thread, rec_ref stack, uint16_t flags)
{
    struct process *process = thread->process;
    lock_take(&process->catalogue_lock);
    rec_ref ref = map_get(&process->works, stack, thread->lane);
    if (!ref && (ref = writer_add(&process->writer, REC_WORK, sizeof(struct rec_tally)))) {
        struct rec_tally *work = record_at(process, ref);
        work->began = thread->clock;
        work->lane = thread->lane;
        work->flags = flags;
        store_release(&work->stack, stack);
        process_remember(process, &process->works, stack, thread->lane, ref);
    }
    lock_drop(&process->catalogue_lock);
    if (ref)
        map_put(&thread->works, stack, 0, ref);
    return ref;
}

static void count(struct thread *thread, rec_ref stack, uint16_t flags, uint32_t calls)
{
    rec_ref ref = map_get(&thread->works, stack, 0);
    if (unlikely(!ref) && !(ref = stack ? find_slowly(thread, stack, flags) : 0))
        return;
    struct rec_tally *work = record_at(thread->process, ref);
    lock_take(&work->lock);
    history_work(work, thread->clock, calls, thread->work.round);
    lock_drop(&work->lock);
}

static APART void record_call(struct call *call, const struct rule *rule, uint32_t calls)
{
    struct site site = site_of(call);
    site_locate(&site);
    count(call->thread, site.stack, rule->part == PART_PRESUMED ? REC_TALLY_PRESUMED : 0, calls);
    if (rule->part != PART_DOWNLOAD)
        service_note(call, rule);
}

static enum step_mark counted_steps(const struct rec_header *header)
{
    return header->flags & REC_INFERS_STEPS  ? STEP_INFERRED
           : header->flags & REC_MARKS_STEPS ? STEP_MARKED
                                             : STEP_FRAME;
}

COLD void work_end_step(struct thread *thread, enum step_mark kind)
{
    struct rec_header *header = thread->header;
    lock_take(&thread->process->catalogue_lock);
    if (kind > counted_steps(header)) {
        __atomic_fetch_and(&header->flags, ~(uint32_t)REC_INFERS_STEPS, __ATOMIC_RELAXED);
        __atomic_fetch_or(&header->flags, REC_MARKS_STEPS | (kind == STEP_INFERRED ? REC_INFERS_STEPS : 0),
                          __ATOMIC_RELAXED);
        store_relaxed(&header->first_step, header->steps + 1);
    }
    if (kind == counted_steps(header) && header->steps < REC_EXITING - 1) {
        header->step_clock = thread->clock;
        uint32_t before = fetch_add(&header->steps, 1);
        /* Unless exit has begun. */
        compare_swap(&header->phase, before, before + 1);
    }
    lock_drop(&thread->process->catalogue_lock);
}

static enum rule_part part_of(struct call *call, const struct rule *rule)
{
    if (rule->direction.place && call_count(call, rule->direction) == rule->download)
        return PART_DOWNLOAD;
    return rule->contents.place && call_value(call, rule->contents) ? PART_PREPARE : rule->part;
}

bool work_skip_call(struct thread *thread, struct call *call, const struct rule *rule)
{
    if (!rule->part && !rule->contents.place)
        return true;
    enum rule_part part = part_of(call, rule);
    if (part == PART_NONE || part == PART_TURNOVER || unlikely(thread->phase == REC_EXITING))
        return true;
    if (part == PART_BIND && !load_relaxed(&thread->process->rising_types)) {
        sample(thread);
        return true;
    }
    if ((part != PART_WORK && part != PART_PRESUMED) || !work_skip_turnover(thread))
        return false;
    thread->work.only_prepared = false;
    return true;
}

APART HOT_PATH void work_take_part(struct call *call, const struct rule *rule)
{
    struct thread *thread = call->thread;
    enum rule_part part = part_of(call, rule);
    if (part == PART_NONE || part == PART_TURNOVER || thread->phase == REC_EXITING ||
        (unlikely(call->depth) && part != PART_STEP))
        return;
    bool only_prepared = thread->work.only_prepared;
    if (part == PART_BIND) {
        if (sample(thread))
            service_note(call, rule);
    } else if (part == PART_PREPARE) {
        thread->work.only_prepared = true;
        /* A pool touches new memory only to learn whether it is really there. */
        if (!thread->cache_depth)
            thread->record->prepared = thread->clock;
    } else {
        thread->work.only_prepared = false;
        uint32_t calls = part == PART_SUBMIT && only_prepared ? 0 : begin_work(thread);
        if (calls && !call->depth)
            record_call(call, rule, calls);
        if (unlikely(part == PART_STEP || part == PART_FRAME))
            work_end_step(thread, part == PART_STEP ? STEP_MARKED : STEP_FRAME);
    }
}

APART void work_note_turnover(struct thread *thread, struct rec_tally *tally)
{
    uint32_t calls = thread->phase == REC_EXITING || tally->flags & REC_TALLY_NESTED ? 0 : begin_work(thread);
    if (calls)
        count(thread, tally->stack, REC_TALLY_PRESUMED, calls);
}

uint32_t work_note_rise(struct process *process, const struct rec_tally *tally)
{
    if (!load_relaxed(&process->has_risen))
        store_relaxed(&process->has_risen, true);
    service_watch(process, tally);
    return load_relaxed(&process->round);
}
