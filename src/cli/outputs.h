/* Writes a verdict in the formats that were asked for. */
#pragma once

#include "cli/options.h"

/* Exits if one of the files could not be written, so that a long run is not wasted. */
void deliver_check(const struct options *options);

/* Whether one of them may go to standard output. */
bool deliver_needs_stdout(const struct options *options);

/* These return false after complaining. The text goes to `fd`, or aside if a file has taken that. */
bool deliver_text(const struct verdict *verdict, const struct options *options, int fd);
bool deliver_files(const struct verdict *verdict, const struct options *options);
bool deliver_metrics(const struct verdict *verdict, const char *path);

/* For one rank among many, on standard error. */
void deliver_one_line(const struct verdict *verdict, int rank, const char *folder);

/* Text and files. Returns 0, STATUS_FINDINGS, or STATUS_CAULK_FAILED if a format was not written. */
int deliver(const struct verdict *verdict, const struct options *options, int fd);
int deliver_status(const struct verdict *verdict, const struct options *options, bool written);
