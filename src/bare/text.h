/* Building and searching C strings without libc. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Both append to the string in `buffer`, cut it at `size`, and return whether everything fitted. */
bool text_append(char *buffer, size_t size, const char *text);
bool text_append_number(char *buffer, size_t size, uint64_t number);

/* Reads digits in base 10 or 16 and moves `*text` past them. */
uint64_t text_number(const char **text, unsigned base);

/* What follows `prefix` in `text`, or NULL if `text` starts otherwise. */
const char *text_after(const char *text, const char *prefix);

/* What follows the last occurrence of `part` in `text`, or NULL. */
const char *text_after_last(const char *text, const char *part);

/* The value of a variable; `name` includes the equals sign. */
const char *text_variable(char *const *environment, const char *name);

/* Whether it fits one of the choices between the bars of `pattern`, which may have "*" and "[A-Z]". */
bool text_fits(const char *text, const char *pattern);

/* What follows the last slash, or all of it. */
const char *text_file_name(const char *path);
