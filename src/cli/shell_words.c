#include "cli/shell_words.h"

#include "base/memory.h"
#include "base/utf8.h"

#include <string.h>

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%"

void shell_append(char **command, const char *word)
{
    const char *space = *command ? " " : "";
    if (*word && !word[strspn(word, PLAIN_CHARACTERS)]) {
        append(command, "%s%s", space, word);
        return;
    }
    /* What cannot be printed needs the quotes in which escapes work. */
    char *printable = utf8_printable(word);
    bool escapes = strcmp(printable, word) != 0;
    free(printable);
    append(command, "%s%s", space, escapes ? "$'" : "'");
    for (const unsigned char *c = (const unsigned char *)word; *c; c++) {
        if (escapes && (*c < ' ' || *c > '~' || *c == '\\' || *c == '\''))
            append(command, "\\%03o", *c);
        else if (*c == '\'')
            append(command, "'\\''");
        else
            append(command, "%c", *c);
    }
    append(command, "'");
}
