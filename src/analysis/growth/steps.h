/* What the ends of a program's steps, or of its frames, say about growth. */
#pragma once

#include "analysis/growth/growth.h"
#include "analysis/growth/outline.h"

/* Its trend is unsure if they do not settle it. `stepped` says even then that they set new highs. */
struct growth steps_judge(const struct rec_header *header, const series *tallies,
                          const struct outline *outline, bool in_bytes);
