/* Writes a command so that a shell reads it back. */
#pragma once

/* Appends a space, unless `*command` is NULL, and then the word, quoted if need be. */
void shell_append(char **command, const char *word);
