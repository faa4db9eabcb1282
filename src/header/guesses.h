/* What the names in a header suggest. */
#pragma once

#include "header/prototypes.h"

enum verb {
    VERB_OF_USE,
    VERB_OF_GETTER,
    VERB_OF_WORK,
    VERB_OF_UPLOAD,
    VERB_OF_CREATE,
    VERB_OF_RETAIN,
    VERB_OF_RELEASE
};

/* The greatest that a word of the function's name suggests. */
enum verb guess_verb(const struct prototype *function);

/* Whether one of the name's words, in any style and letter case, is in a list such as "size|bytes". */
bool name_has_word(const char *name, const char *words);

/* The index of the parameter that a retain or release is about, or -1. It may be passed by its address. */
long guess_subject(const struct prototype *function);

/* Of several functions that sound as if they released this type, the one with the least does. */
size_t guess_distance(const struct prototype *function, const char *type);

/* The name under which a file would declare it as a handle's type, or NULL if it is nothing like one. */
const char *guess_handle_name(const struct c_type *type);

/* Sets the value of the enumerator that is named like success, or returns false. */
bool guess_success(const struct c_type *type, long *value);
