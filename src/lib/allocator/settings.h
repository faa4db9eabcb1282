/* What an allocator was made with. It never changes, so all devices read it without a lock. */
#pragma once

#include "base/compiler.h"

#include <caulk/extend.h>

enum { MOST_DEVICES = 256, MEMORY_KINDS = 3 };

struct settings {
    struct caulk_backend backend;
    struct caulk_allocator_options options; /* whose `pool` was only lent, and must not be followed */
    struct caulk_pool pool;                 /* zeroed if there is none */
};

/* Checks and copies what the caller gave, and fills in the defaults. */
int caulki_settings_read(struct settings *settings, const struct caulk_backend *backend,
                         const struct caulk_allocator_options *options);

SLOW_PATH void caulki_log(const struct settings *settings, enum caulk_log_level level, const char *format,
                          ...) __attribute__((format(printf, 3, 4)));

const char *caulki_memory_name(enum caulk_memory memory);
