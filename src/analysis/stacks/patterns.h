/* What the built-in .api files say of other people's code. enum pattern_kind describes each kind. */
#pragma once

#include "formats/rules.h"

/* Comes once, before any analysis. The table must stay. */
void patterns_adopt(const struct rule_table *built_in);

/* Whether a pattern of this kind fits the text, which may be NULL. */
bool patterns_fit(enum pattern_kind kind, const char *text);

/* The number of the first that does, or 0. */
uint64_t patterns_number(enum pattern_kind kind, const char *text);

/* The text of one of this kind, or NULL after the last. */
const char *patterns_at(enum pattern_kind kind, size_t index);

/* The sentence of the first that fits, or NULL. */
const char *patterns_sentence(enum pattern_kind kind, const char *text);
