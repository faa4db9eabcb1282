#include "report/printer.h"

#include "base/memory.h"
#include "base/utf8.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

bool printer_wants_colour(int fd)
{
    const char *no_colour = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return isatty(fd) && !(no_colour && *no_colour) && !(terminal && strcmp(terminal, "dumb") == 0);
}

void print(const struct printer *printer, enum style style, const char *pattern, ...)
{
    static const char *const codes[] = {
        [BOLD] = "1", [DIM] = "2", [RED] = "1;31", [MAGENTA] = "1;35", [CYAN] = "1;36", [GREEN] = "1;32"};
    va_list arguments;
    va_start(arguments, pattern);
    char *text = format_list(pattern, arguments);
    va_end(arguments);
    bool styled = printer->colour && style != PLAIN;
    if (styled)
        fprintf(printer->out, "\033[%sm", codes[style]);
    utf8_print(printer->out, text);
    if (styled)
        fputs("\033[0m", printer->out);
    free(text);
}

void print_column(const struct printer *printer, enum style style, const char *text, size_t width)
{
    print(printer, style, "%s", text);
    print(printer, PLAIN, "%*s", (int)(width - MIN(width, utf8_width(text))), "");
}

void end_line(const struct printer *printer)
{
    fputc('\n', printer->out);
}

struct words words_for_count(uint64_t count)
{
    struct words words = {0};
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    char *next = words.text;
    for (int i = 0; i < length; i++) {
        if (i && length > 4 && (length - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return words;
}

struct words words_for_amount(uint64_t count, const char *noun)
{
    struct words words = words_for_count(count);
    size_t length = strlen(words.text);
    const char *ending = count == 1 ? "" : noun[strlen(noun) - 1] == 's' ? "es" : "s";
    snprintf(words.text + length, sizeof words.text - length, " %s%s", noun, ending);
    return words;
}

struct words words_for_bytes(uint64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    if (bytes < 1024)
        return words_for_amount(bytes, "byte");
    struct words words;
    double value = (double)bytes / 1024;
    size_t unit = 0;
    for (; value >= 1024; unit++)
        value /= 1024;
    snprintf(words.text, sizeof words.text, "%.*f %s", value < 10 ? 1 : 0, value, units[unit]);
    return words;
}
