/*
 * Tells the program's calls from those that a driver, loader or layer makes for itself.
 *
 * A call inside another hooked call is the library's own, unless a callback has brought it back into the
 * program's code.
 */
#pragma once

#include "bare/map.h"
#include "recording/reader.h"

struct authorship {
    struct recording *recording;
    struct map roles;   /* by module */
    struct map callers; /* the modules known to hold the program's code */
};

/* Call this for each creating stack that is not nested, before asking about any. */
void authorship_learn(struct authorship *authorship, rec_ref stack);

enum author {
    BY_LIBRARY,
    BY_PROGRAM,
    BY_EITHER, /* by a library of the API, but in a function without a row, perhaps for its caller */
};

enum author authorship_of(struct authorship *authorship, rec_ref stack, bool nested);

/* A message to an Objective-C object is its sender's, however deep inside other calls that is. */
enum author authorship_of_message(struct authorship *authorship, rec_ref stack, bool allocates);

/* Whether the stack passes through a framework's pool of device memory. */
bool authorship_is_pools(struct authorship *authorship, rec_ref stack);

void authorship_free(struct authorship *authorship);
