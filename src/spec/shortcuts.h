/* Marks the rules that the agent has a shortcut for. A later row can change a type, so this comes last. */
#pragma once

#include "spec/spec.h"

void shortcut_choose(const struct spec *spec, struct rule *rule);
