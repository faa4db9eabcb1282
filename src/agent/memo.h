/*
 * Remembers a thread's recent stacks, so that most calls need no walk.
 *
 * An entry lists each word that a walk read and relied on. If a call comes from the same place with the
 * same stack pointer and those words are unchanged, a walk would go the same way. Checking them takes
 * independent loads, where a walk's depend on each other.
 */
#pragma once

#include "bare/compiler.h"
#include "bare/hash.h"
#include "recording/format.h"

#include <stdbool.h>
#include <string.h>

enum { MEMO_SETS = 32, MEMO_WAYS = 4, MEMO_WORDS = 128 };

/* Offsets are from the return address of the hooked call, in words. */
struct memo_words {
    uint32_t count; /* above MEMO_WORDS, the stack cannot be remembered */
    int32_t offsets[MEMO_WORDS];
    uintptr_t values[MEMO_WORDS];
};

struct memo_key {
    const uintptr_t *base; /* where that return address lies */
    uintptr_t caller;
    const void *rule;
};

struct memo_set {
    struct memo_key keys[MEMO_WAYS];
    rec_ref stacks[MEMO_WAYS];
    uint32_t next_way;
};

struct memo {
    struct memo_set sets[MEMO_SETS];
    struct memo_words words[MEMO_SETS][MEMO_WAYS];
};

static inline size_t memo_index(struct memo_key key)
{
    return hash_mix((uintptr_t)key.base << 16, key.caller) % MEMO_SETS;
}

/* The words are checked in the walk's order, so each is read only where the walk would have read it. */
static inline bool memo_confirm(const struct memo_words *words, const uintptr_t *base)
{
    uint32_t i = 0;
    for (; i + 4 <= words->count; i += 4)
        if (base[words->offsets[i]] != words->values[i] ||
            base[words->offsets[i + 1]] != words->values[i + 1] ||
            base[words->offsets[i + 2]] != words->values[i + 2] ||
            base[words->offsets[i + 3]] != words->values[i + 3])
            return false;
    for (; i < words->count; i++)
        if (base[words->offsets[i]] != words->values[i])
            return false;
    return true;
}

static inline rec_ref memo_find(const struct memo *memo, struct memo_key key)
{
    size_t index = memo_index(key);
    const struct memo_set *set = &memo->sets[index];
    for (size_t way = 0; way < MEMO_WAYS; way++) {
        const struct memo_key *known = &set->keys[way];
        if (known->caller == key.caller && known->base == key.base && known->rule == key.rule &&
            memo_confirm(&memo->words[index][way], key.base))
            return set->stacks[way];
    }
    return 0;
}

/* Gives up the set's oldest entry, for a walk to write its words into. */
static inline struct memo_words *memo_evict(struct memo *memo, struct memo_key key)
{
    size_t index = memo_index(key);
    struct memo_set *set = &memo->sets[index];
    set->keys[set->next_way] = (struct memo_key){0};
    return &memo->words[index][set->next_way];
}

/* Completes the entry that memo_evict gave. */
static inline void memo_keep(struct memo *memo, struct memo_key key, rec_ref stack)
{
    size_t index = memo_index(key);
    struct memo_set *set = &memo->sets[index];
    if (memo->words[index][set->next_way].count > MEMO_WORDS)
        return;
    set->keys[set->next_way] = key;
    set->stacks[set->next_way] = stack;
    set->next_way = (set->next_way + 1) % MEMO_WAYS;
}

static inline void memo_clear(struct memo *memo)
{
    memset(memo->sets, 0, sizeof memo->sets);
}
