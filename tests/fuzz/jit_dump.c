/* The input is an address and then a jitdump file, less the number that marks one. */
#include "symbols/jit_dump.h"

#include "fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 4)
        return 0;
    char *content = memcpy(allocate(size, 1), data, size);
    memcpy(content, &(uint32_t){0x4a695444}, 4);
    write_file(".debug/jit/run/jit-1.dump", content, size);
    struct jit_dump *dump = jit_dump_read(".", 1);
    struct place place = {0};
    jit_dump_place(dump, data[0], &place);
    free(place.function);
    free(place.file);
    jit_dump_free(dump);
    free(content);
    return 0;
}
