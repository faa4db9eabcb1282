/* Has clang parse C headers. */
#pragma once

#include "base/memory.h"

#include <jansson.h>

struct sources {
    text_list headers; /* absolute paths */
    char **flags;      /* for clang; ends with NULL */
};

/* The syntax tree of the headers. Exits if clang is missing, or finds an error. */
json_t *clang_parse(const struct sources *sources);

/* The value of each constant expression, or -1 where it is none. The caller frees them. */
long *clang_evaluate(const struct sources *sources, const text_list *expressions);
