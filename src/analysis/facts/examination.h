/* What the checks of one process share. */
#pragma once

#include "analysis/facts/callers.h"
#include "analysis/facts/threads.h"
#include "analysis/growth/work.h"
#include "analysis/verdict/verdict.h"

struct examination {
    struct verdict *verdict;
    const struct inquest *inquest;
    struct recording *recording;
    struct authorship authorship;
    struct crowd crowd;
    struct work work;
    struct process_summary *process; /* the verdict's last */
    uint64_t end;                    /* the clock */
    double lifetime;                 /* see timeline_lifetime */
    bool knows_lifetime;
};

static inline const struct stack *examination_stack(const struct examination *examination, rec_ref ref)
{
    return stacks_get(examination->inquest->stacks, examination->recording, ref);
}

static inline const char *examination_text(const struct examination *examination, rec_ref ref)
{
    return stacks_text(examination->inquest->stacks, examination->recording, ref);
}

static inline size_t examination_process(const struct examination *examination)
{
    return (size_t)(examination->process - examination->verdict->processes.items);
}
