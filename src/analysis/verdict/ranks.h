/* Says which ranks of a job have each finding, and whether one of them stands out. */
#pragma once

#include "analysis/verdict/verdict.h"

void ranks_compare(struct verdict *verdict);
