/* Whether a process crashed, and in which call it died. */
#pragma once

#include "analysis/facts/examination.h"

/* `run` may be NULL. */
void deaths_find(struct examination *examination, const struct run *run);
