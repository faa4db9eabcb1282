/* The message that goes with an error code. Each thread has one, and caulk_fail replaces it. */
#pragma once

#include "base/compiler.h"

#include <caulk/extend.h>

enum { MESSAGE_SIZE = 512 };

/* The code is named twice so that compilers and analysers can see that it comes back. */
#define FAIL(error, ...) (caulk_fail(error, __VA_ARGS__), (error))
#define FAIL_HOST_MEMORY(what) FAIL(CAULK_ERROR_HOST_MEMORY, "no host memory for " what)

/* Call before a callback, which may fail without a message. */
void caulki_forget_message(void);

/* Makes a callback's failure negative, and gives it a message if it left none. */
SLOW_PATH int caulki_callback_failed(int result, const char *callback);
