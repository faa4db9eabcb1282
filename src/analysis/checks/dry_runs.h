/* What a report has to say about a dry run, and about one that reached its time limit. */
#pragma once

#include "analysis/verdict/verdict.h"

void dry_runs_describe(struct verdict *verdict, const struct run *run);
