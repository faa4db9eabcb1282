/* Hashing of words and bytes. Results are never stored, so the functions may change. */
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 32);
}

static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    const unsigned char *next = bytes;
    uint64_t word;
    for (; size >= sizeof word; next += sizeof word, size -= sizeof word) {
        __builtin_memcpy(&word, next, sizeof word);
        hash = hash_mix(hash_mix(hash + 1, word), 0);
    }
    for (word = 1; size; size--)
        word = word << 8 | *next++;
    return hash_mix(hash_mix(hash + 1, word), 0);
}

static inline uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_bytes(hash, text, text ? __builtin_strlen(text) : 0);
}
