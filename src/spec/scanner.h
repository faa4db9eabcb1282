/* Splits the text of an .api file into tokens, and remembers the first mistake with its line. */
#pragma once

#include "bare/compiler.h"

#include <stdbool.h>
#include <stddef.h>

enum token_kind { TOKEN_END, TOKEN_NEWLINE, TOKEN_WORD, TOKEN_NUMBER, TOKEN_STRING, TOKEN_SIGN };

enum { TOKEN_MAX = 256 };

struct scanner {
    const char *file;
    const char *rest;
    unsigned line;    /* of the current token */
    unsigned nesting; /* inside parentheses, a row goes on over the end of a line */
    unsigned opened_on;
    char opener;
    enum token_kind kind;
    char token[TOKEN_MAX];
    char *error; /* once it is set, the token is TOKEN_END for good */
};

void scanner_start(struct scanner *scanner, const char *file, const char *text);
void scanner_next(struct scanner *scanner);

/* Moves past the token if it is this word or sign. */
bool scanner_accept(struct scanner *scanner, const char *token);
void scanner_expect(struct scanner *scanner, const char *token);

/* `what` describes it for the error. */
unsigned scanner_number(struct scanner *scanner, const char *what, unsigned largest);

/* Whether the token after this one is that word or sign. */
bool scanner_next_is(const struct scanner *scanner, const char *token, size_t length);

/* Whether an opening parenthesis follows the token. */
bool scanner_at_call(const struct scanner *scanner);

PRINTF(2, 3) void scanner_error(struct scanner *scanner, const char *cause, ...);
void scanner_unexpected(struct scanner *scanner, const char *wanted);
