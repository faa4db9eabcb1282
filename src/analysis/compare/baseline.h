/* Leaves out the findings that an earlier JSON report already had, unless they have got worse. */
#pragma once

#include "analysis/verdict/verdict.h"

struct baseline;

/* Returns NULL, or a "file:line: cause" for the caller to free. Only then is `*baseline` left unset. */
char *baseline_read(const char *path, struct baseline **baseline);
void baseline_free(struct baseline *baseline);

void baseline_apply(const struct baseline *baseline, struct verdict *verdict);
