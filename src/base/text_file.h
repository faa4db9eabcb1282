/* Reads a file that a user wrote. */
#pragma once

/*
 * Sets `*text` to the content without a byte-order mark, or to NULL. Returns NULL, or why it cannot be read.
 * The caller frees both.
 */
char *text_file_read(const char *path, char **text);
