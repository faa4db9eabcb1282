/* The verdict in the form that the page's scripts read. It is private to them, and no stored format. */
#pragma once

#include "analysis/verdict/verdict.h"

#include <jansson.h>

json_t *html_data(const struct verdict *verdict);
