/* Writes a first .api file from a header's prototypes. */
#pragma once

#include "header/prototypes.h"

/* Exits if no function seems to release anything. */
void draft_write(FILE *out, const struct prototypes *prototypes, const char *header);
