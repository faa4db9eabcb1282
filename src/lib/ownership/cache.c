#include "base/error.h"
#include "base/list.h"
#include "base/sized.h"
#include "base/table.h"

#include <caulk/cache.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct entry {
    struct link link; /* in `idle` while it has no loans */
    void *value;      /* NULL while `maker` creates it */
    pthread_t maker;
    size_t loans;
    uint64_t hash;
    size_t key_size;
    _Alignas(max_align_t) char key[];
};

struct caulk_cache {
    struct caulk_cache_options options;
    pthread_mutex_t lock;
    pthread_cond_t create_ended;
    struct table by_key;
    struct table
        by_value;     /* has room for every entry, so that a finished create cannot fail for want of it */
    struct link idle; /* longest idle first */
    size_t in_use;
};

int caulk_cache_create(const struct caulk_cache_options *options, struct caulk_cache **cache)
{
    struct caulk_cache_options ours;
    int error = READ_SIZED(caulk_cache_options, &ours, options);
    if (error)
        return error;
    if (!ours.capacity || !ours.create || !ours.destroy || !cache)
        return FAIL(CAULK_ERROR_INVALID,
                    "a cache needs a capacity, create, destroy and a place to be stored");
    struct caulk_cache *made = calloc(1, sizeof *made);
    if (made && pthread_mutex_init(&made->lock, NULL) == 0) {
        if (pthread_cond_init(&made->create_ended, NULL) == 0) {
            made->options = ours;
            list_init(&made->idle);
            *cache = made;
            return 0;
        }
        pthread_mutex_destroy(&made->lock);
    }
    free(made);
    return FAIL_HOST_MEMORY("a cache");
}

static struct entry *find_key(const struct caulk_cache *cache, uint64_t hash, const void *key, size_t size)
{
    struct entry *entry;
    for (size_t probes = 0; (entry = table_next(&cache->by_key, hash, &probes));)
        if (entry->key_size == size && memcmp(entry->key, key, size) == 0)
            break;
    return entry;
}

static struct entry *find_value(const struct caulk_cache *cache, const void *value)
{
    size_t probes = 0;
    return table_next(&cache->by_value, hash_word((uintptr_t)value), &probes);
}

/* Destroys the longest idle entries until `keep` are left, or none is idle. It unlocks for each. */
static void evict(struct caulk_cache *cache, size_t keep)
{
    while (cache->by_value.count > keep && !list_is_empty(&cache->idle)) {
        struct entry *entry = LIST_ITEM(cache->idle.next, struct entry, link);
        list_remove(&entry->link);
        caulki_table_remove(&cache->by_key, entry->hash, entry);
        caulki_table_remove(&cache->by_value, hash_word((uintptr_t)entry->value), entry);
        pthread_mutex_unlock(&cache->lock);
        cache->options.destroy(entry->value, cache->options.context);
        free(entry);
        pthread_mutex_lock(&cache->lock);
    }
}

/* It unlocks meanwhile. */
static int run_create(struct caulk_cache *cache, struct entry *entry)
{
    const struct caulk_cache_options *options = &cache->options;
    void *value = NULL;
    pthread_mutex_unlock(&cache->lock);
    caulki_forget_message();
    int result = options->create(options->context, entry->key, entry->key_size, &value);
    pthread_mutex_lock(&cache->lock);
    if (result)
        return caulki_callback_failed(result, "the cache's create");
    /* Loans end by value, so one value under two keys could end the wrong loan. */
    if (!value || find_value(cache, value))
        return FAIL(CAULK_ERROR_INVALID, "the cache's create gave %s",
                    value ? "another key's value" : "NULL");
    entry->value = value;
    caulki_table_insert(&cache->by_value, hash_word((uintptr_t)value), entry);
    return 0;
}

static int add(struct caulk_cache *cache, uint64_t hash, const void *key, size_t size, void **value)
{
    struct entry *entry = NULL;
    if (caulki_table_reserve(&cache->by_key, 1) &&
        caulki_table_reserve(&cache->by_value, cache->by_key.count + 1 - cache->by_value.count))
        entry = malloc(sizeof *entry + size);
    if (!entry)
        return FAIL_HOST_MEMORY("a cache's entry");
    *entry = (struct entry){.maker = pthread_self(), .loans = 1, .hash = hash, .key_size = size};
    memcpy(entry->key, key, size);
    caulki_table_insert(&cache->by_key, hash, entry);
    cache->in_use++;

    int error = run_create(cache, entry);
    pthread_cond_broadcast(&cache->create_ended);
    if (error) {
        cache->in_use--;
        caulki_table_remove(&cache->by_key, hash, entry);
        free(entry);
        return error;
    }
    *value = entry->value;
    evict(cache, cache->options.capacity);
    return 0;
}

int caulk_cache_acquire(struct caulk_cache *cache, const void *key, size_t key_size, void **value)
{
    if (!cache || !key || !value)
        return FAIL(CAULK_ERROR_INVALID, "the cache, the key or the place for the value is NULL");
    uint64_t hash = caulki_hash_bytes(key, key_size);
    int error = 0;
    struct entry *entry;
    pthread_mutex_lock(&cache->lock);
    while ((entry = find_key(cache, hash, key, key_size)) && !entry->value &&
           !pthread_equal(entry->maker, pthread_self()))
        pthread_cond_wait(&cache->create_ended, &cache->lock);
    if (!entry) {
        error = add(cache, hash, key, key_size, value);
    } else if (!entry->value) {
        error = FAIL(CAULK_ERROR_BUSY, "the cache's create asked for the key that it is making");
    } else {
        if (entry->loans++ == 0) {
            list_remove(&entry->link);
            cache->in_use++;
        }
        *value = entry->value;
    }
    pthread_mutex_unlock(&cache->lock);
    return error;
}

int caulk_cache_release(struct caulk_cache *cache, void *value)
{
    if (!cache)
        return FAIL(CAULK_ERROR_INVALID, "the cache is NULL");
    if (!value)
        return 0;
    pthread_mutex_lock(&cache->lock);
    struct entry *entry = find_value(cache, value);
    bool on_loan = entry && entry->loans;
    if (on_loan && --entry->loans == 0) {
        cache->in_use--;
        list_append(&cache->idle, &entry->link);
        evict(cache, cache->options.capacity);
    }
    pthread_mutex_unlock(&cache->lock);
    return on_loan ? 0 : FAIL(CAULK_ERROR_NOT_FOUND, "%p is not on loan from this cache", value);
}

void caulk_destroy_loan(void *value, void *cache)
{
    caulk_cache_release(cache, value);
}

int caulk_cache_destroy(struct caulk_cache *cache)
{
    if (!cache)
        return 0;
    if (cache->in_use)
        return FAIL(CAULK_ERROR_BUSY, "the cache still has entries in use: %zu", cache->in_use);
    pthread_mutex_lock(&cache->lock);
    evict(cache, 0);
    pthread_mutex_unlock(&cache->lock);
    caulki_table_free(&cache->by_key);
    caulki_table_free(&cache->by_value);
    pthread_cond_destroy(&cache->create_ended);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
    return 0;
}
