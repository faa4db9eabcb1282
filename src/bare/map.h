/*
 * A hash map from a pair of integers to a non-zero 32-bit value, which never calls malloc.
 *
 * All zeroes is an empty map. Its first entries lie inside it, so it must not be moved. It has no lock.
 */
#pragma once

#include "bare/hash.h"

#include <stdbool.h>

struct map_entry {
    uint64_t key;
    uint32_t subkey;
    uint32_t value;
};

enum { MAP_INLINE_ENTRIES = 8 };

struct map {
    struct map_entry *grown;
    uint32_t grown_mask;
    uint32_t count;
    struct map_entry first[MAP_INLINE_ENTRIES];
};

/* The low half picks the entry. The high half is free for callers that spread keys over several maps. */
static inline uint64_t map_hash(uint64_t key, uint32_t subkey)
{
    return hash_mix(key, (uint64_t)subkey * 0xff51afd7ed558ccdU);
}

static inline struct map_entry *map_entries(struct map *map)
{
    return map->grown ? map->grown : map->first;
}

static inline uint32_t map_mask(const struct map *map)
{
    return map->grown_mask | (MAP_INLINE_ENTRIES - 1);
}

/* The key's entry, or the empty one (value 0) where it belongs. It is valid until the map changes. */
static inline struct map_entry *map_find(struct map *map, uint64_t key, uint32_t subkey)
{
    struct map_entry *entries = map_entries(map);
    uint32_t mask = map_mask(map);
    for (uint32_t i = (uint32_t)map_hash(key, subkey);; i++) {
        struct map_entry *entry = &entries[i & mask];
        if (!entry->value || (entry->key == key && entry->subkey == subkey))
            return entry;
    }
}

static inline uint32_t map_get(struct map *map, uint64_t key, uint32_t subkey)
{
    return map_find(map, key, subkey)->value;
}

/* Whether it must grow before it takes another key. */
static inline bool map_is_full(const struct map *map)
{
    return map->count > map_mask(map) / 2;
}

/* Adds or replaces. Returns false, with nothing changed, when memory has run out. */
bool map_put(struct map *map, uint64_t key, uint32_t subkey, uint32_t value);

/* The same, where `entry` is what map_find gave for the key. */
bool map_put_at(struct map *map, struct map_entry *entry, struct map_entry content);

/* `entry` is an occupied one from map_find. */
void map_remove(struct map *map, struct map_entry *entry);

/* Empties the map and frees its memory. */
void map_clear(struct map *map);
