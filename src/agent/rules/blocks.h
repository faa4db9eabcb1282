/* Carries out the rules by which a pool tells of the blocks that it hands out. Thread-safe. */
#pragma once

#include "agent/stacks/site.h"

void blocks_before(struct site *site);

/* Only after a call that has succeeded. */
void blocks_after(struct site *site);
