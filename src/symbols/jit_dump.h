/* Names generated code from the file that LLVM writes for perf, in the jitdump format. */
#pragma once

#include "symbols/symbols.h"

struct jit_dump;

/* Reads what one process has written under `folder`, which may be nothing. */
struct jit_dump *jit_dump_read(const char *folder, int pid);
void jit_dump_free(struct jit_dump *dump);

/* Fills in the function, file and line, with texts for the caller to free. Returns false if it is unknown. */
bool jit_dump_place(const struct jit_dump *dump, uint64_t address, struct place *place);
