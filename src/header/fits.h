/* Whether one entry of a row can stand for a C type. */
#pragma once

#include "header/prototypes.h"
#include "spec/compiler.h"

/* Both return NULL, or why not, for the caller to free. `compiler` knows the row's types. */
char *entry_misfit(struct compiler *compiler, const struct node *entry, const struct c_type *type);
char *result_misfit(struct compiler *compiler, const struct spec_rule *row, const struct c_type *type);

/* The row's API's type that is named like this one, or like a struct that it points to. Or NULL. */
const struct spec_type *type_declared_as(struct compiler *compiler, const struct c_type *type);
