/* Turns one process's recorded misuse into findings. */
#pragma once

#include "analysis/authorship.h"
#include "analysis/verdict.h"

/* `all_seen` says that no function of an API went unhooked, which could have made the handles. */
void misuse_find(struct verdict *verdict, struct authorship *authorship,
                 const struct process_summary *process, bool all_seen);
