/* In a dry run, gives the dynamic linker a shell in place of each simulated library. */
#pragma once

#include "agent/audit/image.h"
#include "agent/hooks/link.h"

/* A path to a new shell, which is good until the next call, or NULL if the library is not simulated. */
const char *substitute_for(struct link *link, const char *name);

/* If the object is that shell, fills it and returns true. */
bool substitute_adopt(struct link *link, struct link_map *map);

/* Makes the shells that are loaded define what this object imports from them. */
void substitute_supply(struct link *link, const struct image *image);

void substitute_forget(struct link *link, const struct link_map *map);
