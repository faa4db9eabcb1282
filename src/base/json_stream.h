/*
 * Goes through a JSON file that may be larger than memory, and gives its values to the parser one by one.
 *
 * The first mistake is kept in `error`. After it, every object and array seems to have ended.
 */
#pragma once

#include "bare/compiler.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

struct json_stream {
    const char *path;
    char *error; /* "file:line: cause", which the caller frees */
    unsigned line;
    FILE *file;
    char *buffer;
    size_t at, end, capacity;
    unsigned long long total;
    bool is_first; /* nothing has been read of the innermost object or array */
};

/* A value as it is written. It is valid until the stream moves on. */
struct json_piece {
    const char *text;
    size_t length;
    unsigned line;
};

struct json_stream json_stream_open(const char *path);

/* Returns `error`. It is one if more than blanks are left. */
char *json_stream_close(struct json_stream *stream);

PRINTF(3, 4) void json_stream_refuse(struct json_stream *stream, unsigned line, const char *cause, ...);

/* Goes into the next value if that begins with `bracket`, and otherwise passes over it. */
bool json_stream_enter(struct json_stream *stream, char bracket);

/* Each moves to the next value of what was entered, or leaves that. `*key` starts as NULL, and ends so. */
bool json_stream_item(struct json_stream *stream);
bool json_stream_member(struct json_stream *stream, char **key);

/* The next value, unchecked. */
struct json_piece json_stream_take(struct json_stream *stream);

/* NULL after a mistake. */
json_t *json_stream_parse(struct json_stream *stream, struct json_piece piece);

/* Checks the next value and passes over it, an array item by item. */
void json_stream_skip(struct json_stream *stream);
