/* What one run has beyond another, by call site. */
#pragma once

#include "analysis/verdict/verdict.h"

enum comparison {
    EXACTLY,      /* both runs did the same work, and ended in the same way */
    BEYOND_SWING, /* either may have ended with handles in flight */
};

/* Takes what `earlier` has from the findings of `later`. Both must have got their stacks from one place. */
void difference_take(struct verdict *later, const struct verdict *earlier, enum comparison comparison);
