/* A vendor's runtime, opened with dlopen so that the library builds and loads without it. */
#pragma once

#include "allocator/settings.h"

struct import {
    const char *name; /* NULL ends the list */
    size_t offset;    /* of its pointer in the back end's struct */
    bool optional;
};

struct runtime {
    const char *name;
    const char *files[3]; /* tried in turn, up to a NULL */
    const struct import *imports;
};

/* Returns a zeroed struct of `size` bytes, to be freed with free, that has the imports filled in. */
int caulki_load_runtime(const struct runtime *runtime, size_t size, void **loaded);

/* caulki_allocator_create, but it closes the back end if it fails. */
int caulki_adopt_backend(const struct caulk_backend *backend, const struct quirks *quirks,
                         const struct caulk_allocator_options *options, struct caulk_allocator **allocator);
