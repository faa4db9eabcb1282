/* Decides which Objective-C classes are tracked: those that are named, and those that factories return. */
#pragma once

#include "agent/state/process.h"

/* Texts. */
struct class_names {
    rec_ref api;  /* 0 for that of the rule */
    rec_ref type; /* 0 if the class cannot be tracked */
};

/* Makes sure that the object's death will be seen and, if it came from a factory, what it makes itself. */
struct class_names classes_meet(struct process *process, void *object, bool from_factory);

/* For an object, or an array of them, whose own life is of no interest. */
void classes_meet_factory(void *object, bool is_array);

/* Hooks allocation in the classes that `class` lines and --objc-class name. Comes after any are loaded. */
void classes_scan(void);
