/* The rule table of the built-in APIs alone, with every switch off. */
#pragma once

#include "formats/rules.h"

#include <stddef.h>

/* It lasts as long as the process. `size` may be NULL. */
const struct rule_table *built_in_rules(size_t *size);
