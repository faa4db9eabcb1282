#include "backends/runtime.h"

#include "base/error.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

int caulki_load_runtime(const struct runtime *runtime, size_t size, void **loaded)
{
    /* It is never closed: these runtimes leave threads and exit handlers behind. */
    void *library = NULL;
    for (const char *const *file = runtime->files; *file && !library; file++)
        if (!(library = dlopen(*file, RTLD_NOW | RTLD_LOCAL)) && file == runtime->files)
            caulk_fail(CAULK_ERROR_UNSUPPORTED, "%s cannot be loaded: %s", runtime->name, dlerror());
    if (!library)
        return CAULK_ERROR_UNSUPPORTED;
    char *functions = calloc(1, size);
    if (!functions)
        return FAIL_HOST_MEMORY("a back end");
    for (const struct import *import = runtime->imports; import->name; import++) {
        void *function = dlsym(library, import->name);
        if (!function && !import->optional) {
            free(functions);
            return FAIL(CAULK_ERROR_UNSUPPORTED, "this %s has no %s", runtime->name, import->name);
        }
        memcpy(functions + import->offset, &function, sizeof function);
    }
    *loaded = functions;
    return 0;
}

int caulki_adopt_backend(const struct caulk_backend *backend, const struct quirks *quirks,
                         const struct caulk_allocator_options *options, struct caulk_allocator **allocator)
{
    int error = caulki_allocator_create(backend, quirks, options, allocator);
    if (error)
        backend->close(backend->context);
    return error;
}
