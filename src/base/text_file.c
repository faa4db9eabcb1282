#include "base/text_file.h"

#include "base/memory.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

enum { MEBIBYTES_MAX = 16 };

size_t text_blank_length(const char *text)
{
    if ((unsigned char)*text < 0x80)
        return *text == ' ' || *text == '\t' || *text == '\f' || *text == '\v';
    return strncmp(text, BYTE_ORDER_MARK, 3) == 0 ? 3 : strncmp(text, NO_BREAK_SPACE, 2) == 0 ? 2 : 0;
}

static unsigned count_lines(const char *text)
{
    unsigned lines = 1;
    for (; *text; text++)
        lines += *text == '\n';
    return lines;
}

char *text_file_read(const char *path, char **text)
{
    *text = NULL;
    FILE *file = fopen(path, "re");
    if (!file)
        return format("cannot read %s: %s", path, strerror(errno));
    /* Only the pages that are read into take memory. */
    const size_t most = (size_t)MEBIBYTES_MAX << 20;
    char *content = allocate(most + 2, 1);
    size_t size = fread(content, 1, most + 1, file);
    char *error = NULL;
    if (ferror(file))
        error = format("cannot read %s: %s", path, strerror(errno));
    else if (strlen(content) < size)
        error =
            format("%s:%u: a NUL byte; if the file is UTF-16, save it as UTF-8", path, count_lines(content));
    else if (size > most)
        error = format("%s is larger than the limit of %d MiB", path, MEBIBYTES_MAX);
    else
        *text = copy_text(content + (strncmp(content, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0));
    fclose(file);
    free(content);
    return error;
}
