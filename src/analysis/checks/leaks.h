/* Finds what one process leaked, still holds, or let grow. */
#pragma once

#include "analysis/facts/origins.h"

/* Adds findings to the verdict. Returns whether any handles kept rising, even suppressed ones. */
bool leaks_find(struct examination *examination, const origin_list *origins);

/* The same for the settings' mark, where every gain is an error. */
void leaks_find_gains(struct examination *examination, const origin_list *origins);
