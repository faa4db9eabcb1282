/* Records who held what when an allocation first failed. */
#pragma once

#include "agent/stacks/site.h"

/* Comes after any create that has failed. */
void failed_allocation_note(struct site *site, uint64_t bytes);
