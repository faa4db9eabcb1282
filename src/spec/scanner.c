#include "spec/scanner.h"

#include "base/memory.h"
#include "base/text_file.h"
#include "base/utf8.h"

#include <ctype.h>
#include <string.h>

void scanner_error(struct scanner *scanner, const char *cause, ...)
{
    if (!scanner->error) {
        va_list arguments;
        va_start(arguments, cause);
        char *text = format_list(cause, arguments);
        va_end(arguments);
        scanner->error = format("%s:%u: %s", scanner->file, scanner->line, text);
        free(text);
    }
    scanner->kind = TOKEN_END;
}

void scanner_unexpected(struct scanner *scanner, const char *wanted)
{
    bool ended = scanner->kind == TOKEN_END || scanner->kind == TOKEN_NEWLINE;
    bool next_row =
        scanner->kind == TOKEN_WORD && scanner->line > scanner->opened_on && scanner_at_call(scanner);
    if (scanner->nesting && (ended || next_row)) {
        scanner->line = scanner->opened_on;
        scanner_error(scanner, "the '%c' on this line is never closed", scanner->opener);
    } else if (ended) {
        scanner_error(scanner, "expected %s before the end of the line", wanted);
    } else {
        scanner_error(scanner, "expected %s, not '%s'", wanted, scanner->token);
    }
}

static const char *past_blanks(const char *text)
{
    for (size_t length; (length = text_blank_length(text));)
        text += length;
    return text;
}

static size_t newline_length(const char *text)
{
    return text[0] == '\r' && text[1] == '\n' ? 2 : text[0] == '\r' || text[0] == '\n';
}

static void skip_to_token(struct scanner *scanner)
{
    for (;;) {
        scanner->rest = past_blanks(scanner->rest);
        if (*scanner->rest == '#')
            scanner->rest += strcspn(scanner->rest, "\r\n");
        if (!scanner->nesting || !newline_length(scanner->rest))
            return;
        scanner->rest += newline_length(scanner->rest);
        scanner->line++;
    }
}

static void set_token(struct scanner *scanner, enum token_kind kind, const char *start, size_t length)
{
    scanner->kind = kind;
    scanner->rest = start + length;
    if (length >= TOKEN_MAX) {
        scanner_error(scanner, "a name or text is longer than %d bytes", TOKEN_MAX - 1);
        return;
    }
    memcpy(scanner->token, start, length);
    scanner->token[length] = '\0';
}

static bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* As in "TABLE.function" and "level-zero". */
static bool is_joint(const char *word, size_t place)
{
    return isalpha((unsigned char)*word) && (word[place] == '.' || word[place] == '-') &&
           isalpha((unsigned char)word[place + 1]);
}

/* What follows a brace, if that begins a word. The offset of a field is none. */
static bool is_choice(const char *text)
{
    return (isalpha((unsigned char)*text) || *text == '_' || *text == ',') &&
           text[strcspn(text, "} \n")] == '}';
}

/* A word may go on with choices such as "{32,64}". */
static void scan_word(struct scanner *scanner, const char *start)
{
    size_t length = 0;
    for (bool in_braces = false;; length++) {
        if (start[length] == (in_braces ? '}' : '{')) {
            in_braces = !in_braces;
        } else if (!is_in_word(start[length]) &&
                   !(in_braces ? start[length] == ',' : is_joint(start, length))) {
            if (!in_braces)
                break;
            scanner_error(scanner, "a choice in a name is written as in 'f{32,64}', with no spaces");
            return;
        }
    }
    set_token(scanner,
              isdigit((unsigned char)*start) && strspn(start, "0123456789") == length ? TOKEN_NUMBER
                                                                                      : TOKEN_WORD,
              start, length);
}

static void scan_string(struct scanner *scanner, const char *start)
{
    set_token(scanner, TOKEN_STRING, start, strcspn(start, "\"\r\n"));
    if (*scanner->rest == '"')
        scanner->rest++;
    else
        scanner_error(scanner, "the quotation mark is never closed");
}

static void scan_sign(struct scanner *scanner, const char *start)
{
    set_token(scanner, TOKEN_SIGN, start, strncmp(start, "->", 2) == 0 ? 2 : MAX(utf8_character(start), 1));
    if ((*start == '(' || *start == '{') && scanner->nesting++ == 0) {
        scanner->opened_on = scanner->line;
        scanner->opener = *start;
    }
    if ((*start == ')' || *start == '}') && scanner->nesting)
        scanner->nesting--;
}

void scanner_next(struct scanner *scanner)
{
    if (scanner->error)
        return;
    if (scanner->kind == TOKEN_NEWLINE)
        scanner->line++;
    skip_to_token(scanner);
    const char *start = scanner->rest;
    if (!*start)
        set_token(scanner, TOKEN_END, start, 0);
    else if (newline_length(start))
        set_token(scanner, TOKEN_NEWLINE, start, newline_length(start));
    else if (is_in_word(*start) || (*start == '{' && is_choice(start + 1)))
        scan_word(scanner, start);
    else if (*start == '"')
        scan_string(scanner, start + 1);
    else
        scan_sign(scanner, start);
}

void scanner_start(struct scanner *scanner, const char *file, const char *text)
{
    *scanner = (struct scanner){.file = file, .rest = text, .line = 1};
    scanner_next(scanner);
}

bool scanner_accept(struct scanner *scanner, const char *token)
{
    if (scanner->token[0] != token[0] || (scanner->kind != TOKEN_WORD && scanner->kind != TOKEN_SIGN) ||
        strcmp(scanner->token, token) != 0)
        return false;
    scanner_next(scanner);
    return true;
}

void scanner_expect(struct scanner *scanner, const char *token)
{
    if (scanner_accept(scanner, token))
        return;
    char *quoted = format("'%s'", token);
    scanner_unexpected(scanner, quoted);
    free(quoted);
}

unsigned scanner_number(struct scanner *scanner, const char *what, unsigned largest)
{
    unsigned long number = strtoul(scanner->token, NULL, 10);
    if (scanner->kind != TOKEN_NUMBER)
        scanner_unexpected(scanner, what);
    else if (number > largest)
        scanner_error(scanner, "%s is too large; the limit is %u", scanner->token, largest);
    scanner_next(scanner);
    return scanner->error ? 0 : (unsigned)number;
}

bool scanner_next_is(const struct scanner *scanner, const char *token, size_t length)
{
    struct scanner ahead = {.rest = scanner->rest, .nesting = scanner->nesting};
    skip_to_token(&ahead);
    return strncmp(ahead.rest, token, length) == 0 && !(is_in_word(*token) && is_in_word(ahead.rest[length]));
}

bool scanner_at_call(const struct scanner *scanner)
{
    return *past_blanks(scanner->rest) == '(';
}
