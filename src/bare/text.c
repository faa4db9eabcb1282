#include "bare/text.h"

#include <string.h>

bool text_append(char *buffer, size_t size, const char *text)
{
    size_t length = strlen(buffer);
    while (*text && length + 1 < size)
        buffer[length++] = *text++;
    buffer[length] = '\0';
    return !*text;
}

bool text_append_number(char *buffer, size_t size, uint64_t number)
{
    char digits[21];
    char *first = &digits[sizeof digits - 1];
    *first = '\0';
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    return text_append(buffer, size, first);
}

uint64_t text_number(const char **text, unsigned base)
{
    uint64_t number = 0;
    for (;; ++*text) {
        char c = **text;
        if (c >= '0' && c <= '9')
            number = number * base + (unsigned)(c - '0');
        else if (base == 16 && c >= 'a' && c <= 'f')
            number = number * base + (unsigned)(c - 'a' + 10);
        else
            return number;
    }
}

const char *text_after(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

const char *text_after_last(const char *text, const char *part)
{
    const char *last = NULL;
    for (; *text; text++) {
        const char *rest = text_after(text, part);
        if (rest)
            last = rest;
    }
    return last;
}

const char *text_variable(char *const *environment, const char *name)
{
    for (; environment && *environment; environment++) {
        const char *value = text_after(*environment, name);
        if (value)
            return value;
    }
    return NULL;
}

static bool fits_choice(const char *text, const char *pattern)
{
    const char *after_star = NULL;
    const char *resume = NULL;
    while (*text || *pattern == '*') {
        bool is_range = pattern[0] == '[' && pattern[1] && pattern[2] == '-' && pattern[3] && pattern[4];
        if (*pattern == '*') {
            after_star = ++pattern;
            resume = text;
        } else if (is_range ? *text >= pattern[1] && *text <= pattern[3]
                            : *pattern == *text && *text != '|') {
            pattern += is_range ? 5 : 1;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++resume;
        } else {
            return false;
        }
    }
    return !*pattern || *pattern == '|';
}

bool text_fits(const char *text, const char *pattern)
{
    while (!fits_choice(text, pattern)) {
        while (*pattern && *pattern != '|')
            pattern++;
        if (!*pattern++)
            return false;
    }
    return true;
}

const char *text_file_name(const char *path)
{
    const char *name = text_after_last(path, "/");
    return name ? name : path;
}
