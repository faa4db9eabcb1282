#include "bare/rank.h"

#include "bare/compiler.h"
#include "bare/text.h"

static uint32_t read_rank(char *const *environment, const char *name)
{
    const char *digits = text_variable(environment, name);
    if (!digits || !*digits)
        return 0;
    uint64_t rank = text_number(&digits, 10);
    return !*digits && rank < INT32_MAX ? (uint32_t)rank + 1 : 0;
}

uint32_t rank_from(char *const *environment)
{
    /* The innermost starter first: Slurm may start mpirun, and either may start torchrun. */
    uint32_t rank = read_rank(environment, "RANK=");
    rank = rank ? rank : read_rank(environment, "OMPI_COMM_WORLD_RANK=");
    rank = rank ? rank : read_rank(environment, "PMI_RANK=");
    rank = rank ? rank : read_rank(environment, "PMIX_RANK=");
    /* A batch script has a SLURM_PROCID too, but is no task of a step. */
    bool in_batch_script = text_variable(environment, "SLURM_JOB_ID=") &&
                           text_variable(environment, "SLURM_JOB_NODELIST=") &&
                           !text_variable(environment, "SLURM_STEP_ID=");
    return rank || in_batch_script ? rank : read_rank(environment, "SLURM_PROCID=");
}
