/* Adds up what one process made and holds, and sets its own memory beside that. */
#pragma once

#include "analysis/facts/origins.h"

void footprint_measure(struct examination *examination, const origin_list *origins, bool handles_grow);
