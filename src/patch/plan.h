/* Works out, before a program starts, how to hook the functions that are compiled into it. */
#pragma once

#include "base/memory.h"
#include "formats/rules.h"

struct patch_plan {
    VEC(struct patch) patches;
    text_list obstacles; /* subjects of NOTE_UNPATCHED */
};

/* Returns false if the file is no program or library with a symbol table. */
bool patch_plan_add(struct patch_plan *plan, const struct rule_table *table, const char *path);
