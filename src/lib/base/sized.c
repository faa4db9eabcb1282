#include "base/sized.h"

#include "base/error.h"

#include <string.h>

/* A larger size is taken for one that was never set. */
enum { LARGEST_STRUCT = 4096 };

static int read_size(const void *theirs, const char *type, size_t *size)
{
    if (!theirs)
        return FAIL(CAULK_ERROR_INVALID, "the %s is NULL", type);
    memcpy(size, theirs, sizeof *size);
    if (*size < sizeof *size || *size > LARGEST_STRUCT || *size % sizeof *size)
        return FAIL(CAULK_ERROR_INVALID, "%s.struct_size is %zu; set it to the struct's sizeof", type, *size);
    return 0;
}

int caulki_read_sized(void *ours, size_t our_size, const void *theirs, const char *type)
{
    size_t size;
    int error = read_size(theirs, type, &size);
    if (error)
        return error;
    for (size_t i = our_size; i < size; i++)
        if (((const char *)theirs)[i])
            return FAIL(CAULK_ERROR_UNSUPPORTED, "the %s sets a field that this libcaulk is too old for",
                        type);
    memset(ours, 0, our_size);
    memcpy(ours, theirs, size < our_size ? size : our_size);
    memcpy(ours, &our_size, sizeof our_size);
    return 0;
}

int caulki_write_sized(void *theirs, const void *ours, size_t our_size, const char *type)
{
    size_t size;
    int error = read_size(theirs, type, &size);
    if (error)
        return error;
    memset(theirs, 0, size);
    memcpy(theirs, ours, size < our_size ? size : our_size);
    memcpy(theirs, &size, sizeof size);
    return 0;
}
