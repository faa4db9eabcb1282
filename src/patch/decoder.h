/* Reads x86-64 code with Capstone, which is loaded only for a program that needs it. */
#pragma once

#include "base/memory.h"
#include "formats/rules.h"

struct code {
    const uint8_t *bytes;
    uint64_t address, size;
};

struct branches {
    VEC(uint64_t) targets; /* of its direct calls and jumps */
    bool has_indirect_call;
    bool is_whole; /* every byte was an instruction */
};

/* Comes before the others. Returns NULL, or why code cannot be read here. */
const char *decoder_load(void);

struct branches decoder_branches(struct code function);

/* Fills in where the function is patched, and how. Returns false if its first instructions cannot be moved.
 */
bool decoder_displace(struct code function, const struct branches *branches, struct patch *patch);
