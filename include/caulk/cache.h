/*
 * A bounded cache of things that are costly to make, such as pipelines and plans.
 *
 * Any thread may use it at any time, except that nothing may overlap caulk_cache_destroy. Its callbacks run
 * with no lock held.
 */
#ifndef CAULK_CACHE_H
#define CAULK_CACHE_H

#include "common.h"

struct caulk_cache;

struct caulk_cache_options {
    size_t struct_size;
    /* Beyond this many entries, the longest idle is destroyed. Only entries in use can exceed it. Not 0. */
    size_t capacity;
    /* Returns 0 and a value that is not NULL and not already in the cache, or a negative code of any kind. */
    int (*create)(void *context, const void *key, size_t key_size, void **value);
    caulk_destroy_fn *destroy;
    void *context; /* for those two */
};

/* The cache is the caller's until caulk_cache_destroy. */
CAULK_API int caulk_cache_create(const struct caulk_cache_options *options, struct caulk_cache **cache);

/*
 * Lends the value for a key until caulk_cache_release, and makes it if need be. Threads that ask for one key
 * at once share one create. Keys are compared as bytes, so zero a struct's padding.
 */
CAULK_API int caulk_cache_acquire(struct caulk_cache *cache, const void *key, size_t key_size, void **value);

/* Ends one loan. NULL is ignored. */
CAULK_API int caulk_cache_release(struct caulk_cache *cache, void *value);

/* caulk_cache_release as a caulk_destroy_fn, so that scopes and slots can own loans. */
CAULK_API void caulk_destroy_loan(void *value, void *cache);

/* Destroys the entries and the cache, or fails with CAULK_ERROR_BUSY if any is in use. NULL is ignored. */
CAULK_API int caulk_cache_destroy(struct caulk_cache *cache);

#endif
