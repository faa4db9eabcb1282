/* The text report: the worst findings in full, the rest in brief, and what could not be seen. */
#pragma once

#include "analysis/verdict.h"
#include "report/printer.h"

void report_text(const struct printer *printer, const struct verdict *verdict);
