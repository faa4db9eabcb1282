/* Compiles what a row's arguments, or a struct's members, say about relations between handles. */
#pragma once

#include "spec/compiler.h"

/* A layout whose members are being added. All zeroes is an empty one. */
struct layout_draft {
    struct layout layout;
    uint16_t count; /* the offset of the latest one */
    bool has_count, has_selector;
};

/* Takes an entry that is a NODE_MEMBER, NODE_COUNT or NODE_SELECTOR. */
void layout_add_entry(struct compiler *compiler, struct layout_draft *draft, const struct node *entry,
                      uint16_t offset);

/* The result is valid until the next is added. */
struct member *layout_add_member(struct compiler *compiler, struct layout_draft *draft, enum member_kind kind,
                                 uint16_t offset);

/* Returns the layout's number, or 0 if it has no members. */
uint16_t layout_finish(struct compiler *compiler, struct layout_draft *draft);

void compile_struct(struct compiler *compiler, const struct node *line);
void compile_factor(struct compiler *compiler, const struct node *line);
