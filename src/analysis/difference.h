/* What one run has beyond another, by call site. */
#pragma once

#include "analysis/verdict.h"

/* Takes what `earlier` has from the findings of `later`. Both must have got their stacks from one place. */
void difference_take(struct verdict *later, const struct verdict *earlier);
