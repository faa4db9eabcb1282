/* Whether a Mach-O program's own file tells macOS to keep other libraries out of it. */
#pragma once

#include "bare/program.h"

/* PROGRAM_ORDINARY also for a file that is damaged, or is no arm64 program. */
enum program_kind restrictions_read(int fd);
