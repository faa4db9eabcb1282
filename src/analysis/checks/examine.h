/* Runs every check on each recording of a collection. */
#pragma once

#include "analysis/verdict/verdict.h"

struct verdict *examine_all(struct collection *collection, const struct analysis_settings *settings);
