/*
 * Names the functions of CUDA's runtime in a module whose symbols do not.
 *
 * Since CUDA 12, each of them first calls one private function of the runtime's, and later hands its own
 * name to the profiler. The program's code may mention such names too, but it cannot call that function.
 */
#pragma once

#include <elf.h>
#include <stddef.h>

/* A section of a mapped file. */
struct section {
    const char *bytes;
    uint64_t address, size;
};

struct stripped {
    struct section code, constants, unwind_index; /* .text, .rodata and .eh_frame_hdr */
};

/*
 * Fills `symbols` with the function `sign` and its kin whose names fit `pattern`, and returns how many
 * there are. Their names lie in the constants. It reads only x86-64 code.
 */
size_t stripped_functions(const struct stripped *module, const char *sign, const char *pattern,
                          Elf64_Sym *symbols, size_t room);
