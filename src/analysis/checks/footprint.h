/* Adds up what one process made and holds, and sets its own memory beside that. */
#pragma once

#include "analysis/facts/origins.h"

void footprint_measure(struct examination *examination, const source_list *sources, bool handles_grow);
