/* Finds contexts that were made on devices which the process then never used. */
#pragma once

#include "analysis/facts/examination.h"

void strays_find(struct examination *examination);
