#include "agent/children.h"

#include "agent/host.h"
#include "bare/program.h"
#include "bare/sys.h"
#include "bare/text.h"

#include <unistd.h>

void children_check(struct call *call, const struct rule *rule)
{
    const char *program = (const char *)call_value(call, rule->subject);
    bool own_environment = rule->environment.place == PLACE_NONE;
    char *const *environment =
        own_environment ? host_environment() : (char *const *)call_value(call, rule->environment);
    if (!sys_readable((uintptr_t)program) || (environment && !sys_readable((uintptr_t)environment)))
        return;
    /* A search of PATH tries many files that are not there. */
    bool is_path = text_after_last(program, "/");
    if (is_path && sys_access(program, X_OK) != 0)
        return;

    enum program_kind kind = is_path ? program_examine(program) : PROGRAM_ORDINARY;
    const char *run_path = text_variable(environment, RUN_VARIABLE "=");
    int error;
    if (kind != PROGRAM_ORDINARY)
        run_note(agent_link.run, kind == PROGRAM_STATIC ? NOTE_STATIC_PROGRAM : NOTE_PRIVILEGED_PROGRAM,
                 program, 0);
    else if (!run_path || !program_is_given_agent(environment))
        run_note(agent_link.run, NOTE_LOST_ENVIRONMENT, program, 0);
    else if ((error = sys_access(run_path, R_OK | W_OK)))
        run_note(agent_link.run, NOTE_LOST_ACCESS, program, -error);
}
