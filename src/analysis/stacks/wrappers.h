/* Tells the frames that only pass a call on, from the .api files and from --skip-frame. */
#pragma once

#include "analysis/stacks/stacks.h"

struct wrappers;

struct wrappers *wrappers_new(const text_list *skipped);
void wrappers_free(struct wrappers *wrappers);

/* Adds a 'wrapper' line of a user's file, as a run file has it. */
void wrappers_learn(struct wrappers *wrappers, const char *stored);

enum frame_owner { FRAME_OF_USER = 1, FRAME_OF_PACKAGE, FRAME_OF_WRAPPER };

enum frame_owner wrappers_owner(struct wrappers *wrappers, const struct frame *frame);

/* Whether a module, named by its path, is one of the language runtimes that every stack may contain. */
bool wrappers_is_system(const char *path);

/* Whether a module is part of an API's implementation though it exports no function with a row. */
bool wrappers_is_vendor(const char *path);

/* Whether a runtime that is linked into the program makes handles of this type at this stack for itself. */
bool wrappers_is_private(const struct stack *stack, const char *type);

/* The installed package that made the call for the call site, for the caller to free, or NULL. */
char *wrappers_binding(const struct stack *stack);

/* Whether the frame is in an interpreter, whose own frames are the ones that the user would want. */
bool wrappers_is_interpreter(const struct frame *frame);

/* Whether it is that, or generated code that only unpacks the arguments of a call. */
bool wrappers_is_dispatcher(const struct frame *frame);
