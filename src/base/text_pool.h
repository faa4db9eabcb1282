/* Keeps one copy of each text for as long as the pool lives. All zeroes is an empty pool; do not move it. */
#pragma once

#include "base/memory.h"

struct text_pool {
    text_list texts;
    struct map numbers;
};

/* The bytes may hold NULs, and get one more. */
const char *text_pool_keep(struct text_pool *pool, const char *bytes, size_t length);
void text_pool_free(struct text_pool *pool);
