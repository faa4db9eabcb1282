#include "allocator/settings.h"

#include "base/error.h"
#include "base/sized.h"
#include "pool/caching.h"

#include <stdarg.h>
#include <stdio.h>

enum { DEFAULT_ALIGNMENT = 256, LARGEST_ALIGNMENT = 1 << 30 };

static int read_backend(struct caulk_backend *backend, const struct caulk_backend *given)
{
    int error = READ_SIZED(caulk_backend, backend, given);
    if (error)
        return error;
    if (!backend->allocate || !backend->free)
        return FAIL(CAULK_ERROR_INVALID, "a back end needs allocate and free");
    if (!backend->record_fence != !backend->poll_fence || !backend->record_fence != !backend->destroy_fence)
        return FAIL(CAULK_ERROR_INVALID, "a back end needs all three fence functions, or none");
    if (backend->device_count < 1 || backend->device_count > MOST_DEVICES)
        return FAIL(CAULK_ERROR_INVALID, "a back end has 1 to %d devices, not %zu", MOST_DEVICES,
                    backend->device_count);
    if (backend->alignment & (backend->alignment - 1) || backend->alignment > LARGEST_ALIGNMENT)
        return FAIL(CAULK_ERROR_INVALID, "the alignment %zu is not a power of two up to 1 GiB",
                    backend->alignment);
    if (!backend->alignment)
        backend->alignment = DEFAULT_ALIGNMENT;
    return 0;
}

static int read_pool(struct caulk_pool *pool, const struct caulk_allocator_options *options)
{
    if (options->flags & CAULK_NO_POOL)
        return options->pool ? FAIL(CAULK_ERROR_INVALID, "the options have both a pool and CAULK_NO_POOL")
                             : 0;
    int error = READ_SIZED(caulk_pool, pool, options->pool ? options->pool : &caulki_caching_pool);
    if (!error && !(pool->create && pool->allocate && pool->free && pool->destroy))
        return FAIL(CAULK_ERROR_INVALID, "a pool needs create, allocate, free and destroy");
    return error;
}

int caulki_settings_read(struct settings *settings, const struct caulk_backend *backend,
                         const struct caulk_allocator_options *options)
{
    *settings = (struct settings){0};
    int error = read_backend(&settings->backend, backend);
    if (!error && options)
        error = READ_SIZED(caulk_allocator_options, &settings->options, options);
    if (error)
        return error;
    if (settings->options.flags & ~(uint64_t)CAULK_NO_POOL)
        return FAIL(CAULK_ERROR_UNSUPPORTED, "the options have a flag that this libcaulk does not know");
    if (!settings->options.limit)
        settings->options.limit = SIZE_MAX;
    return read_pool(&settings->pool, &settings->options);
}

void caulki_log(const struct settings *settings, enum caulk_log_level level, const char *format, ...)
{
    if (!settings->options.log && level != CAULK_LOG_WARNING)
        return;
    char text[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (settings->options.log)
        settings->options.log(settings->options.context, level, text);
    else
        fprintf(stderr, "libcaulk: %s\n", text);
}

const char *caulki_memory_name(enum caulk_memory memory)
{
    return memory == CAULK_MEMORY_DEVICE ? "device" : memory == CAULK_MEMORY_PINNED ? "pinned" : "managed";
}
