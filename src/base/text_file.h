/* Reads a file that a user wrote. */
#pragma once

#include <stddef.h>

/*
 * Sets `*text` to the content without a byte-order mark, or to NULL. Returns NULL, or why it cannot be read.
 * The caller frees both.
 */
char *text_file_read(const char *path, char **text);

/* The length of the space at `text`, counting those that editors put in unseen, or 0. */
size_t text_blank_length(const char *text);
