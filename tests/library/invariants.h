/* What must hold inside an allocator between any two calls. */
#pragma once

#include <caulk/caulk.h>

/* For an allocator with the caching pool or none. It takes each device's lock. */
void check_invariants(struct caulk_allocator *allocator);
