#include "growth.h"
const struct shape rule_shapes[] = {{NULL, NULL, false}};
