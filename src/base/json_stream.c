#include "base/json_stream.h"

#include "base/fail.h"
#include "base/memory.h"

#include <errno.h>
#include <string.h>

enum { CHUNK = 1 << 16, VALUE_MEBIBYTES_MAX = 64, FILE_GIBIBYTES_MAX = 16 };

void json_stream_refuse(struct json_stream *stream, unsigned line, const char *cause, ...)
{
    if (stream->error)
        return;
    va_list arguments;
    va_start(arguments, cause);
    char *text = format_list(cause, arguments);
    va_end(arguments);
    stream->error = format("%s:%u: %s", stream->path, line, text);
    free(text);
}

/* Reads more, and keeps what lies from `at` on. Returns false at the end. */
static bool refill(struct json_stream *stream)
{
    size_t kept = stream->end - stream->at;
    if (kept > (size_t)VALUE_MEBIBYTES_MAX << 20)
        json_stream_refuse(stream, stream->line, "one value is longer than the limit of %d MiB",
                           VALUE_MEBIBYTES_MAX);
    if (stream->total > (unsigned long long)FILE_GIBIBYTES_MAX << 30)
        json_stream_refuse(stream, stream->line, "it is larger than the limit of %d GiB", FILE_GIBIBYTES_MAX);
    if (stream->error)
        return false;
    if (stream->at)
        memmove(stream->buffer, stream->buffer + stream->at, kept);
    if (kept + CHUNK > stream->capacity) {
        stream->capacity = 2 * (kept + CHUNK);
        char *larger = realloc(stream->buffer, stream->capacity);
        if (!larger)
            fail("out of memory");
        stream->buffer = larger;
    }
    size_t got = fread(stream->buffer + kept, 1, CHUNK, stream->file);
    if (ferror(stream->file))
        stream->error = format("cannot read %s: %s", stream->path, strerror(errno));
    else if (memchr(stream->buffer + kept, '\0', got))
        json_stream_refuse(stream, stream->line, "a NUL byte; if the file is UTF-16, save it as UTF-8");
    stream->at = 0;
    stream->end = kept + got;
    stream->total += got;
    return got && !stream->error;
}

struct json_stream json_stream_open(const char *path)
{
    struct json_stream stream = {.path = path, .line = 1, .file = fopen(path, "re")};
    if (!stream.file)
        stream.error = format("cannot read %s: %s", path, strerror(errno));
    else if (refill(&stream) && stream.end >= 3 && memcmp(stream.buffer, "\xef\xbb\xbf", 3) == 0)
        stream.at = 3;
    return stream;
}

/* Passes over blanks. Returns the byte after them, or 0. */
static char peek(struct json_stream *stream)
{
    for (size_t length = 0; !stream->error && (stream->at + length < stream->end || refill(stream));
         length++) {
        char next = stream->buffer[stream->at + length];
        if (next != ' ' && next != '\n' && next != '\r' && next != '\t') {
            stream->at += length;
            return next;
        }
        stream->line += next == '\n';
    }
    stream->at = stream->end;
    return 0;
}

static bool accept(struct json_stream *stream, char wanted)
{
    bool found = peek(stream) == wanted;
    stream->at += found;
    return found;
}

char *json_stream_close(struct json_stream *stream)
{
    if (peek(stream))
        json_stream_refuse(stream, stream->line, "not a JSON report: more follows its end");
    if (stream->file)
        fclose(stream->file);
    free(stream->buffer);
    return stream->error;
}

struct json_piece json_stream_take(struct json_stream *stream)
{
    peek(stream);
    size_t length = 0;
    unsigned lines = 0;
    unsigned depth = 0;
    bool in_text = false;
    bool is_escaped = false;
    for (; stream->at + length < stream->end || refill(stream); length++) {
        char next = stream->buffer[stream->at + length];
        if (in_text) {
            in_text = is_escaped || next != '"';
            is_escaped = !is_escaped && next == '\\';
        } else if (!depth && (next == ',' || next == ':' || next == '}' || next == ']')) {
            break;
        } else {
            in_text = next == '"';
            depth += (next == '{' || next == '[') - (next == '}' || next == ']');
            lines += next == '\n';
        }
    }
    struct json_piece piece = {stream->error ? "" : stream->buffer + stream->at, stream->error ? 0 : length,
                               stream->line};
    stream->at += length;
    stream->line += lines;
    return piece;
}

json_t *json_stream_parse(struct json_stream *stream, struct json_piece piece)
{
    json_error_t error;
    json_t *value = json_loadb(piece.text, piece.length, JSON_DECODE_ANY, &error);
    if (!value && json_error_code(&error) == json_error_stack_overflow)
        json_stream_refuse(stream, piece.line, "values lie deeper than the limit of %d",
                           JSON_PARSER_MAX_DEPTH);
    else if (!value)
        json_stream_refuse(stream, piece.line + (unsigned)MAX(error.line, 1) - 1, "not a JSON report: %s",
                           error.text);
    return value;
}

static void skip_whole(struct json_stream *stream)
{
    json_decref(json_stream_parse(stream, json_stream_take(stream)));
}

void json_stream_skip(struct json_stream *stream)
{
    if (!accept(stream, '[')) {
        skip_whole(stream);
        return;
    }
    for (stream->is_first = true; json_stream_item(stream);)
        skip_whole(stream);
}

bool json_stream_enter(struct json_stream *stream, char bracket)
{
    bool enters = accept(stream, bracket);
    if (enters)
        stream->is_first = true;
    else
        json_stream_skip(stream);
    return enters;
}

static bool has_more(struct json_stream *stream, char closing)
{
    bool is_first = stream->is_first;
    stream->is_first = false;
    if (accept(stream, closing))
        return false;
    if (!is_first && !accept(stream, ','))
        json_stream_refuse(stream, stream->line, "not a JSON report: ',' or '%c' expected", closing);
    return !stream->error;
}

bool json_stream_item(struct json_stream *stream)
{
    return has_more(stream, ']');
}

bool json_stream_member(struct json_stream *stream, char **key)
{
    free(*key);
    *key = NULL;
    if (!has_more(stream, '}'))
        return false;
    json_t *name = json_stream_parse(stream, json_stream_take(stream));
    if (json_is_string(name) && accept(stream, ':'))
        *key = copy_text(json_string_value(name));
    else
        json_stream_refuse(stream, stream->line, "not a JSON report: a name and ':' expected");
    json_decref(name);
    return *key;
}
