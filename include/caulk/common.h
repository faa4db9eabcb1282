/*
 * What all of libcaulk shares: errors, sized structs and the kinds of memory.
 *
 * A function that returns int gives 0 or a negative caulk_error. A call that fails leaves its outputs and
 * everything that the caller can own as they were. The library never aborts, and copies the strings and
 * structs that it is given. Callbacks must return: no exception or longjmp may pass through the library.
 */
#ifndef CAULK_COMMON_H
#define CAULK_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define CAULK_API extern "C" __attribute__((visibility("default")))
#else
#define CAULK_API __attribute__((visibility("default")))
#endif

enum caulk_error {
    CAULK_ERROR_INVALID = -1,   /* an argument makes no sense */
    CAULK_ERROR_NO_DEVICE = -2, /* the back end has no such device */
    CAULK_ERROR_NOT_FOUND = -3, /* an unknown key, or a block or handle that is foreign or already freed */
    CAULK_ERROR_CONFLICT = -4,  /* the key is live with a smaller size or another kind of memory */
    CAULK_ERROR_OVERFLOW = -5,  /* too many references or blocks */
    CAULK_ERROR_NAMED = -6,     /* a named block cannot be freed by its address */
    CAULK_ERROR_OUT_OF_MEMORY = -7, /* of the device, or over the limit */
    CAULK_ERROR_HOST_MEMORY = -8,   /* malloc failed */
    CAULK_ERROR_UNSUPPORTED = -9,   /* a runtime, kind of memory or option that is not there */
    CAULK_ERROR_BACKEND = -10,      /* the vendor's runtime failed in some other way */
    CAULK_ERROR_DEVICE_LOST = -11,  /* the device was reset, or its runtime is unloading */
    CAULK_ERROR_BUSY = -12          /* something is still in use */
};

/*
 * The cause of this thread's latest failure; never NULL. Calls that meet no failure leave it, so it outlasts
 * the scopes that close on the way out.
 */
CAULK_API const char *caulk_error_message(void);

enum caulk_memory {
    CAULK_MEMORY_DEVICE = 0,
    CAULK_MEMORY_PINNED = 1, /* host memory that the device can reach */
    CAULK_MEMORY_MANAGED = 2 /* one address for host and device */
};

/*
 * A struct that starts with `struct_size` may gain fields in later versions. Set that to its sizeof, and zero
 * what you do not use: zero always means the default. In C, CAULK_SIZED(caulk_request, .size = 64)
 * does both.
 */
#define CAULK_SIZED(type, ...) ((struct type){.struct_size = sizeof(struct type), __VA_ARGS__})

/* Ends one reference to a handle. Integer handles travel as (void *)(uintptr_t). */
typedef void caulk_destroy_fn(void *handle, void *context);

#endif
