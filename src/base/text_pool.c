#include "base/text_pool.h"

#include <string.h>

const char *text_pool_keep(struct text_pool *pool, const char *bytes, size_t length)
{
    uint64_t hash = hash_bytes(0, bytes, length);
    size_t number = map_get(&pool->numbers, hash, (uint32_t)length);
    if (!number) {
        *vec_add(&pool->texts) = memcpy(allocate(length + 1, 1), bytes, length);
        map_set(&pool->numbers, hash, (uint32_t)length, number = pool->texts.count);
    }
    return pool->texts.items[number - 1];
}

void text_pool_free(struct text_pool *pool)
{
    text_list_free(&pool->texts);
    map_clear(&pool->numbers);
}
