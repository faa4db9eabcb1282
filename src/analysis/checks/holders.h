/* Who held what at a process's peak, and when an allocation first failed. */
#pragma once

#include "analysis/facts/origins.h"

/* Keeps the highest peak and the first failed allocation among the verdict's processes. */
void holders_find(struct examination *examination, const origin_list *origins);
