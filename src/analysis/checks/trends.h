/* Puts the question of growth to each source of a process, and says what became of the handles that rose. */
#pragma once

#include "analysis/facts/origins.h"
#include "analysis/growth/growth.h"

enum fate { FATE_FREED, FATE_FREED_BY_EXIT, FATE_HELD };

struct judgement {
    const struct stack *stack; /* NULL if there is nothing to report */
    struct growth growth;
    enum fate fate;
};

/* One for each source, for the caller to free. */
struct judgement *judgements_reach(struct examination *examination, const source_list *sources);
