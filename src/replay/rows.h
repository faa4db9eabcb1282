/* Reads a trace's rows from a CSV file, as programs write it and as spreadsheets save it. */
#pragma once

#include <stdbool.h>

enum column { LOWER, UPPER, SIZE, COLUMNS };

/* Returns false if memory has run out. */
typedef bool row_taker(void *data, const long long row[COLUMNS]);

/* Says why on standard error if it fails. */
bool rows_read(const char *path, row_taker *take, void *data);
