/* Collects the run files and recordings that a report is about. */
#pragma once

#include "base/memory.h"
#include "recording/reader.h"
#include "recording/run.h"

struct run {
    struct run_header header; /* a copy, with every subject terminated */
    char *command;
};

struct collection {
    VEC(struct run) runs;
    VEC(struct recording) recordings;
    text_list refusals; /* why files that belong here cannot be read */
};

/*
 * Adds a folder's files whose names start with `prefix`, or a single file. Returns NULL, or for the caller
 * to free, why nothing there can be read.
 */
char *collection_add(struct collection *collection, const char *path, const char *prefix);

void collection_free(struct collection *collection);
