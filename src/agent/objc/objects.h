/*
 * Follows Objective-C objects. Thread-safe.
 *
 * An object is born when a factory or +allocWithZone: returns it, and dies in -dealloc. Its retains and
 * releases are only counted, to explain a leak: some are never seen, so their sum proves nothing.
 */
#pragma once

#include "agent/stacks/site.h"

void objects_before(struct site *site);
void objects_after(struct site *site);
