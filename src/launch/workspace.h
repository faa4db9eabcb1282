/* The folder that a run's recordings go to, and its run file. */
#pragma once

#include "recording/run.h"
#include "spec/spec.h"

struct workspace {
    char *folder; /* absolute, since the program may change its directory */
    char *name;   /* every file of this run starts with it */
    char *run_path;
    char *links; /* a folder made by workspace_link, or NULL */
    bool temporary;
    struct run_header *run; /* mapped */
};

/* Without `output`, the folder is a new temporary one. Exits on failure. */
void workspace_create(struct workspace *workspace, const char *output, char **command,
                      const struct spec *spec);

/* A path to `file` without the spaces and colons that LD_PRELOAD cannot hold, for the caller to free. */
char *workspace_link(struct workspace *workspace, const char *file);

/* The first keeps the run's files, and the second deletes them. */
void workspace_close(struct workspace *workspace);
void workspace_remove(struct workspace *workspace);
