/*
 * Records the program's work, against which the analysis judges growth: a history for each stack that does
 * some, the steps, and which old handles it still uses.
 */
#pragma once

#include "agent/state/thread.h"

void work_take_part(struct call *call, const struct rule *rule);

/* Before a hooked call is passed on. What a library does inside another call is not the program's work. */
static inline void work_note_call(struct call *call, const struct rule *rule)
{
    if ((rule->part && rule->part != PART_TURNOVER) || rule->contents.place)
        work_take_part(call, rule);
}

/* Does what work_note_call would, if that is to leave the call out of a sample. It waits for nothing. */
bool work_skip_call(struct thread *thread, struct call *call, const struct rule *rule);

/* The same for work_note_turnover. */
bool work_skip_turnover(struct thread *thread);

/* Once a later kind has come, the earlier ones no longer count. */
enum step_mark { STEP_FRAME, STEP_INFERRED, STEP_MARKED };

void work_end_step(struct thread *thread, enum step_mark kind);

/* A create that only replaces a released handle, where rows do not say what is work. The tally is unlocked.
 */
void work_note_turnover(struct thread *thread, struct rec_tally *tally);

/* Returns the round in which the tally has just set a new peak. */
uint32_t work_note_rise(struct process *process, const struct rec_tally *tally);
