/* The purposes of one device's blocks: one copy of each text, with the bytes that are held for it. */
#pragma once

#include "base/table.h"

struct purpose {
    size_t bytes, blocks;
    char text[]; /* empty if none was given */
};

struct purposes {
    struct table table;
    struct purpose *latest;
    size_t sweep_at; /* unused ones stay until there are this many, since most come back */
};

/* NULL without host memory. Unless it gets a block, the result is valid only until the next call. */
struct purpose *caulki_purposes_find(struct purposes *purposes, const char *text);

/* Writes the few that hold the most, or nothing. */
void caulki_purposes_describe(const struct purposes *purposes, char *text, size_t size);

void caulki_purposes_free(struct purposes *purposes);

static inline const char *purpose_name(const struct purpose *purpose)
{
    return purpose->text[0] ? purpose->text : "no stated purpose";
}
