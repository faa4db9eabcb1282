/*
 * Tells the program's calls from those that a driver, loader or layer makes for itself.
 *
 * A call inside another hooked call is the library's own, unless a callback has brought it back into the
 * program's code.
 */
#pragma once

#include "bare/map.h"
#include "recording/reader.h"

struct callers {
    struct recording *recording;
    struct map roles;           /* by module */
    struct map program_modules; /* the modules known to hold the program's code */
};

/* Call this for each creating stack that is not nested, before asking about any. */
void callers_learn(struct callers *callers, rec_ref stack);

enum caller {
    BY_LIBRARY,
    BY_PROGRAM,
    BY_EITHER, /* by a library of the API, but in a function without a row, perhaps for its caller */
};

enum caller caller_of(struct callers *callers, rec_ref stack, bool nested);

/* A message to an Objective-C object is its sender's, however deep inside other calls that is. */
enum caller caller_of_message(struct callers *callers, rec_ref stack, bool allocates);

/* Whether the call came straight from a driver that is built on its API. */
bool caller_is_driver(struct callers *callers, rec_ref stack);

/* Whether the stack passes through a framework's pool of device memory. */
bool callers_include_pool(struct callers *callers, rec_ref stack);

void callers_free(struct callers *callers);
