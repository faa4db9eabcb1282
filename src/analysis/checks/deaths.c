#include "analysis/checks/deaths.h"

#include <signal.h>

static bool is_crash(int status)
{
    int signal = status - 128;
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
           signal == SIGABRT || signal == SIGTRAP || signal == SIGSYS;
}

void deaths_find(struct examination *examination, const struct run *run)
{
    struct process_summary *process = examination->process;
    if (process->state == STATE_EXITED && process->status && !process->faulted &&
        examination->recording->header.flags & REC_POOL_RAN_OUT)
        text_list_add_once(&examination->verdict->blind_spots,
                           format("%s failed for lack of memory, so the rest of its run was not checked.",
                                  process_name(process)));
    if (process->state != STATE_KILLED && process->state != STATE_UNKNOWN)
        return;
    process->died_in = examination_stack(examination, examination->threads.in_call);
    if (process->died_in && examination->recording->header.flags & REC_HAS_RELATIONS)
        process->reset = examination_stack(examination, examination->recording->header.reset);

    /* Only its parent knows how a child ended. A shell passes that on as its own status. */
    bool is_child = process->state == STATE_UNKNOWN;
    int status = is_child && run && run->header.ending == RUN_EXITED ? run->header.status : process->status;
    process->starved = run && run->header.container.kills && (is_child || status == 128 + SIGKILL);
    process->crashed = process->starved || is_crash(status) ||
                       (is_child && process->died_in && run && run->header.ending == RUN_EXITED && status);
    if (process->crashed)
        text_list_add_once(&examination->verdict->blind_spots,
                           format("%s %s, so the rest of its run was not checked.", process_name(process),
                                  process->starved ? "was killed for lack of memory" : "crashed"));
}
