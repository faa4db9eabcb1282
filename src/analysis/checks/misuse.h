/* Turns one process's recorded misuse into findings. */
#pragma once

#include "analysis/facts/examination.h"

/* `all_seen` says that no function of an API went unhooked, which could have made the handles. */
void misuse_find(struct examination *examination, bool all_seen);
