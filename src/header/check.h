/* Compares the rows of a user's files with a header's prototypes. */
#pragma once

#include "header/prototypes.h"
#include "spec/spec.h"

struct header_check {
    size_t rows;
    text_list mismatches; /* each a "file:line: cause" */
    text_list omissions;  /* what the rows may have left out */
};

struct header_check header_check(struct spec *spec, const struct prototypes *prototypes);
void header_check_free(struct header_check *check);
