/* The functions in an ELF file's symbol table, and which of them call which. */
#pragma once

#include "patch/decoder.h"

#include <libelf.h>

struct function {
    const char *symbol;
    struct code code;
    bool is_local;
    bool is_decoded;
    struct branches branches;
    unsigned mark; /* for whoever walks them */
};

typedef VEC(struct function) function_list;

/* Calls `visit` for each, in no order. Returns false if there is no symbol table. */
bool functions_each(Elf *elf, void (*visit)(void *data, struct function function), void *data);

/* In the order of their addresses. They last as long as `elf`. */
function_list functions_read(Elf *elf);
void functions_free(function_list *functions);

/* The one that contains the address, or NULL. Of aliases, always the same. */
struct function *functions_find(const function_list *functions, uint64_t address);

const struct branches *function_branches(struct function *function);

/* Gives the mark to all that the function reaches by direct calls. Returns whether any of them calls
 * something else. */
bool functions_mark_reach(const function_list *functions, struct function *start, unsigned mark);
