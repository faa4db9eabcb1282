#include "base/memory.h"

#include "base/fail.h"

#include <stdio.h>
#include <string.h>

static void *checked(void *memory)
{
    if (!memory)
        fail("out of memory");
    return memory;
}

void *allocate(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size));
}

char *copy_text(const char *text)
{
    return checked(strdup(text));
}

char *copy_text_part(const char *text, size_t length)
{
    return checked(strndup(text, length));
}

char *format_list(const char *pattern, va_list arguments)
{
    char *text;
    return checked(vasprintf(&text, pattern, arguments) < 0 ? NULL : text);
}

char *format(const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    char *text = format_list(pattern, arguments);
    va_end(arguments);
    return text;
}

void map_set(struct map *map, uint64_t key, uint32_t subkey, size_t value)
{
    checked(value <= UINT32_MAX && map_put(map, key, subkey, (uint32_t)value) ? map : NULL);
}

void *vec_grow(void *items, size_t count, size_t size)
{
    /* The capacity is the next power of two, so it needs no field. */
    if ((count & (count - 1)) == 0)
        items = checked(reallocarray(items, count ? count * 2 : 1, size));
    memset((char *)items + count * size, 0, size);
    return items;
}

bool text_list_has(const text_list *list, const char *text)
{
    vec_each (known, list)
        if (same_text(*known, text))
            return true;
    return false;
}

void text_list_add_once(text_list *list, char *text)
{
    if (text_list_has(list, text))
        free(text);
    else
        *vec_add(list) = text;
}

void text_list_free(text_list *list)
{
    vec_each (text, list)
        free(*text);
    free(list->items);
    *list = (text_list){0};
}

bool same_text(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

void append(char **text, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    char *more = format_list(pattern, arguments);
    va_end(arguments);
    char *longer = format("%s%s", *text ? *text : "", more);
    free(more);
    free(*text);
    *text = longer;
}
