#include "report/source_line.h"

#include "base/utf8.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_LINE = 160, LARGEST_FILE = 1 << 28 };

static bool is_source_of(const char *path, const struct binary *binary)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > LARGEST_FILE)
        return false;
    return (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec <=
           binary_modified(binary);
}

static char *tidy(char *line)
{
    for (char *c = line; *c; c++)
        if (isspace((unsigned char)*c))
            *c = ' ';
    line += strspn(line, " ");
    size_t length = strlen(line);
    while (length && line[length - 1] == ' ')
        line[--length] = '\0';
    if (length <= LONGEST_LINE)
        return length ? copy_text(line) : NULL;
    for (length = 0; length < LONGEST_LINE - 8;)
        length += MAX(utf8_character(line + length), 1);
    return format("%.*s ...", (int)length, line);
}

char *source_line(const struct frame *frame)
{
    const struct place *place = frame->place;
    FILE *file = place->file && place->line > 0 && is_source_of(place->file, frame->binary)
                     ? fopen(place->file, "re")
                     : NULL;
    if (!file)
        return NULL;
    char *line = NULL;
    size_t capacity = 0;
    int number = 0;
    while (number < place->line && getline(&line, &capacity, file) >= 0)
        number++;
    char *quoted = line && number == place->line ? tidy(line) : NULL;
    free(line);
    fclose(file);
    return quoted;
}

char *source_name(const struct frame *frame)
{
    const char *file = frame->place->file;
    char *resolved = file[0] == '/' ? realpath(file, NULL) : NULL;
    char *here = getcwd(NULL, 0);
    const char *name = resolved ? resolved : file;
    if (here && strncmp(name, here, strlen(here)) == 0 && name[strlen(here)] == '/')
        name += strlen(here) + 1;
    char *shortest = copy_text(name);
    free(resolved);
    free(here);
    return shortest;
}
