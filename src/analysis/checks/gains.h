/* Which origins have gained handles since a mark: the question of caulk.check() and of pytest. */
#pragma once

#include "analysis/checks/trends.h"

/* One for each origin, for the caller to free. Only those that have gained get a stack. */
struct judgement *gains_judge(struct examination *examination, const origin_list *origins);
