/* Who held what at a process's peak, and when an allocation first failed. */
#pragma once

#include "analysis/facts/origins.h"

/* Keeps the highest peak and the first shortage among the verdict's processes. */
void moments_find(struct examination *examination, const source_list *sources);
