/* Allocation for the caulk command, which fails with a message when memory runs out. */
#pragma once

#include "bare/compiler.h"
#include "bare/map.h"

#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

/* Zeroed. */
void *allocate(size_t count, size_t size);
char *copy_text(const char *text);
char *copy_text_part(const char *text, size_t length);
PRINTF(1, 2) char *format(const char *pattern, ...);
PRINTF(1, 0) char *format_list(const char *pattern, va_list arguments);

/* Makes `*text`, which may be NULL, longer. */
PRINTF(2, 3) void append(char **text, const char *pattern, ...);

/* Both may be NULL, which equals only itself. */
bool same_text(const char *a, const char *b);

/* What follows the last slash. */
const char *file_name(const char *path);

void map_set(struct map *map, uint64_t key, uint32_t subkey, size_t value);

/* A growing array. All zeroes is an empty one; free `items` when done. */
#define VEC(type)                                                                                            \
    struct {                                                                                                 \
        type *items;                                                                                         \
        size_t count;                                                                                        \
    }

/* Appends a zeroed item and returns its address. */
#define vec_add(vec)                                                                                         \
    ((vec)->items = vec_grow((vec)->items, (vec)->count, sizeof(__typeof__(*(vec)->items))),                 \
     &(vec)->items[(vec)->count++])

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is the name being declared */
#define vec_each(item, vec)                                                                                  \
    for (__typeof__(*(vec)->items) *item = (vec)->items; item && item < (vec)->items + (vec)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

#define vec_sort(vec, compare)                                                                               \
    ((vec)->count ? qsort((vec)->items, (vec)->count, sizeof(__typeof__(*(vec)->items)), compare) : (void)0)

/* For comparison functions: -1, 0 or 1. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

void *vec_grow(void *items, size_t count, size_t size);

typedef VEC(char *) text_list;

/* Takes `text`, and drops it if the list has an equal one. */
void text_list_add_once(text_list *list, char *text);
bool text_list_has(const text_list *list, const char *text);
void text_list_free(text_list *list);
