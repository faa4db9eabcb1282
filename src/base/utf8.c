#include "base/utf8.h"

#include "base/memory.h"

#include <iconv.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The length of the first character, or 0. Unlike mbrtowc, iconv needs no locale to be installed. */
static size_t decode(const char *text, uint32_t *code)
{
    *code = (unsigned char)*text;
    if (*code < 0x80)
        return *code != 0;
    char *in = (char *)text;
    char *out = (char *)code;
    iconv_t converter = iconv_open("UCS-4LE", "UTF-8");
    iconv(converter, &in, &(size_t){strnlen(text, 4)}, &out, &(size_t){sizeof *code});
    iconv_close(converter);
    return *code > 0x10ffff ? 0 : (size_t)(in - text);
}

size_t utf8_character(const char *text)
{
    uint32_t code;
    return decode(text, &code);
}

static size_t printable_character(const char *text)
{
    uint32_t code;
    size_t length = decode(text, &code);
    bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    bool reorders_text = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return control || reorders_text ? 0 : length;
}

static char *escape(const char *text, size_t (*length_if_kept)(const char *))
{
    if (!text)
        return NULL;
    char *copy = allocate(strlen(text) * 4 + 1, 1);
    for (char *next = copy; *text;) {
        size_t length = length_if_kept(text);
        memcpy(next, text, length);
        next += length ? length : (size_t)snprintf(next, 5, "\\x%02x", (unsigned char)*text);
        text += length ? length : 1;
    }
    return copy;
}

char *utf8_repair(const char *text)
{
    return escape(text, utf8_character);
}

char *utf8_printable(const char *text)
{
    return escape(text, printable_character);
}

void utf8_print(FILE *out, const char *text)
{
    while (*text) {
        size_t length = printable_character(text);
        if (length)
            text += fwrite(text, 1, length, out) ? length : 1;
        else
            fprintf(out, "\\x%02x", (unsigned char)*text++);
    }
}

size_t utf8_width(const char *text)
{
    size_t width = 0;
    while (*text) {
        size_t length = printable_character(text);
        width += length ? 1 : 4;
        text += length ? length : 1;
    }
    return width;
}
