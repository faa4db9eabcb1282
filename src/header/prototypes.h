/* The functions that some headers declare, by themselves or in tables. */
#pragma once

#include "header/c_types.h"

struct prototype {
    char *name;  /* TABLE.NAME in a table */
    long slot;   /* or -1 */
    bool is_own; /* to the library whose headers were named, and not to one that they include */
    const struct c_type *result;
    VEC(struct c_member) parameters;
};

struct prototypes {
    json_t *tree;
    struct c_types types;
    VEC(struct prototype) all;
    struct map by_name;
};

/* `flags` are for clang, and end with NULL. Exits after a mistake. */
struct prototypes *prototypes_read(const text_list *headers, char **flags);
void prototypes_free(struct prototypes *prototypes);

const struct prototype *prototypes_find(const struct prototypes *prototypes, const char *name);

/* The struct of function pointers that the type points to, or NULL. */
const struct c_type *prototypes_table(const struct c_type *pointer);

/* How a row writes an argument of no interest: one or two of "_" and "float", or "struct N". The caller frees
 * the list. */
text_list prototypes_placeholders(const struct c_type *type);
