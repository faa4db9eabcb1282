#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[MESSAGE_SIZE];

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
    return error;
}

void caulki_forget_message(void)
{
    message[0] = '\0';
}

int caulki_callback_failed(int result, const char *callback)
{
    if (!message[0])
        caulk_fail(result, "%s returned %d", callback, result);
    return result < 0 ? result : CAULK_ERROR_BACKEND;
}
