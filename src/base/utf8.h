/* Keeps text that came from the user as text, whatever bytes it holds. */
#pragma once

#include <stddef.h>
#include <stdio.h>

/* The length of the well-formed character at `text`, or 0 if there is none. */
size_t utf8_character(const char *text);

/* A copy with each ill-formed byte written as \xNN, for the caller to free. NULL stays NULL. */
char *utf8_repair(const char *text);

/* The same, and control characters too. */
char *utf8_printable(const char *text);

/* Prints `text` with control characters and ill-formed bytes written as \xNN. */
void utf8_print(FILE *out, const char *text);

/* About how many columns utf8_print fills. */
size_t utf8_width(const char *text);
