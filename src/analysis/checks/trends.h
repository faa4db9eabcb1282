/* Puts the question of growth to each origin of a process, and says what became of the handles that rose. */
#pragma once

#include "analysis/facts/origins.h"
#include "analysis/growth/growth.h"

enum fate { FATE_FREED, FATE_SWEPT /* with their context */, FATE_FREED_BY_EXIT, FATE_HELD };

struct judgement {
    const struct stack *stack; /* NULL if there is nothing to report */
    struct growth growth;
    enum fate fate;
};

/* One for each origin, for the caller to free. */
struct judgement *trends_judge(struct examination *examination, const origin_list *origins);
