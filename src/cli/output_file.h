/* Writes a file whole or not at all. "-" is standard output. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct output_file {
    FILE *stream;
    const char *name;
    char *path;      /* with links resolved */
    char *temporary; /* NULL for a pipe or device, which cannot be replaced */
};

/* A pipe, a device, or a descriptor that the shell has opened: these are written where they are. */
bool output_file_is_stream(const char *name);

/* Exits if the file could not be written, so that a long run is not wasted. */
void output_file_check(const char *name);

/* These two complain and return false on failure. */
bool output_file_open(struct output_file *file, const char *name);
bool output_file_close(struct output_file *file);
