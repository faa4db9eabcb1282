#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[MESSAGE_SIZE];
/* A stale message is kept, because scopes close between a failure and the caller who prints it. */
static _Thread_local bool is_fresh;

const char *caulk_error_message(void)
{
    return message;
}

__attribute__((cold)) int caulk_fail(int error, const char *format, ...)
{
    /* One of the arguments may be the message itself. */
    char text[MESSAGE_SIZE] = "";
    va_list arguments;
    va_start(arguments, format);
    if (format)
        vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(message, text, sizeof message);
    is_fresh = true;
    return error;
}

void caulki_forget_message(void)
{
    is_fresh = false;
}

int caulki_callback_failed(int result, const char *callback)
{
    if (!is_fresh)
        caulk_fail(result, "%s returned %d", callback, result);
    return result < 0 ? result : CAULK_ERROR_BACKEND;
}
