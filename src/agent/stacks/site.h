/* Where a hooked call came from. Its stack is taken once, and only when some handle needs it. */
#pragma once

#include "agent/stacks/stacks.h"

struct site {
    struct call *call;
    struct thread *thread;
    bool located;
    bool nested;   /* inside another hooked call */
    rec_ref stack; /* 0 if the recording had no room for it */
};

static inline struct site site_of(struct call *call)
{
    return (struct site){.call = call, .thread = call->thread};
}

/* Sets `stack` and `nested`. */
void site_locate(struct site *site);

void site_announce_slowly(struct call *call, const struct rule *rule);

/* site_announce, if the thread remembers the stack. It waits for nothing. */
static INLINE bool site_announce_known(struct thread *thread, struct call *call, const struct rule *rule)
{
    if (!(rule->traits & TRAIT_HEAVY)) {
        const struct recent_caller *recent = caller_place(thread, call);
        if (unlikely(recent->call != caller_key(call)))
            return false;
        store_relaxed(&thread->record->in_call, recent->stack);
        return true;
    }
    /* Python's frames are in no memo. */
    struct memo_entry *known = call->recalled =
        likely(!agent_link.python.module_serial) ? stack_recall(thread, call, rule) : NULL;
    if (likely(known))
        store_relaxed(&thread->record->in_call, call->located = known->stack);
    return known;
}

/* Notes an outermost call in the recording, in case the process dies in it. */
static INLINE void site_announce(struct thread *thread, struct call *call, const struct rule *rule)
{
    if (unlikely(!site_announce_known(thread, call, rule)))
        site_announce_slowly(call, rule);
}

/* Whether the caller is the main program, and so a callback or signal handler if the call is nested. */
bool site_is_in_program(const struct site *site);

static inline const struct rule *site_rule(const struct site *site)
{
    return site->call->hook->rule;
}

/* The entry of the hooked call that has `depth` others around it. */
static inline struct open_call *open_call_at(struct thread *thread, uint32_t depth)
{
    return &thread->open_calls[MIN(depth, OPEN_CALLS_MAX - 1)];
}
