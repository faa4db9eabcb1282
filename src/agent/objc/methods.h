/*
 * Points an Objective-C class's methods at the agent's stubs, through the runtime.
 *
 * Each class gets a method of its own, so that neither its parent nor its siblings pay anything. All of
 * this is foreign code: call it through call_foreign. Doing it twice, or in two threads at once, is harmless.
 */
#pragma once

#include <stdbool.h>

enum method_set {
    METHODS_OF_ALLOCATION, /* the class methods */
    METHODS_OF_LIFETIME,
    METHODS_OF_FACTORIES,
    METHODS_OF_POOLS,
};

/* Returns false if some method of the set is left without a hook. */
bool methods_hook(void *class, enum method_set set);

void *class_of(void *object);

/* Whether it descends from NSObject, which itself is never hooked. */
bool class_can_be_hooked(void *class);
