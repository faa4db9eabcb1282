#include "bare/rank.h"

#include "bare/compiler.h"
#include "bare/text.h"

/* The innermost starter first: Slurm may start mpirun, and either may start torchrun. */
static const struct starter {
    char rank[24], size[24];
} starters[] = {
    {"RANK=", "WORLD_SIZE="},           {"OMPI_COMM_WORLD_RANK=", "OMPI_COMM_WORLD_SIZE="},
    {"PMI_RANK=", "PMI_SIZE="},         {"PMIX_RANK=", "SLURM_NTASKS="},
    {"SLURM_PROCID=", "SLURM_NTASKS="},
};

/* 1 + the value, or 0. */
static uint32_t read_number(char *const *environment, const char *name)
{
    const char *digits = text_variable(environment, name);
    if (!digits || !*digits)
        return 0;
    uint64_t number = text_number(&digits, 10);
    return !*digits && number < INT32_MAX ? (uint32_t)number + 1 : 0;
}

static const struct starter *find_starter(char *const *environment)
{
    /* A batch script has a SLURM_PROCID too, but is no task of a step. */
    bool in_batch_script =
        text_variable(environment, "SLURM_JOB_NODELIST=") && !text_variable(environment, "SLURM_STEP_ID=");
    for (size_t i = 0; i < COUNT_OF(starters) - in_batch_script; i++)
        if (read_number(environment, starters[i].rank))
            return &starters[i];
    return NULL;
}

uint32_t rank_from(char *const *environment)
{
    const struct starter *starter = find_starter(environment);
    return starter ? read_number(environment, starter->rank) : 0;
}

bool rank_has_peers(char *const *environment)
{
    const struct starter *starter = find_starter(environment);
    return starter && read_number(environment, starter->size) != 1 + 1;
}
