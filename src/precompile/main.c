/*
 * A step of the build: compiles the built-in .api files, which would otherwise take half of a run's start-up.
 *
 * Usage: caulk-precompile OUTPUT.c
 */
#include "base/fail.h"
#include "spec/spec.h"

#include <inttypes.h>
#include <stdio.h>

int main(int count, char **arguments)
{
    FILE *out = count == 2 ? fopen(arguments[1], "w") : NULL;
    if (!out)
        fail("give a file that can be written");
    struct spec *spec = spec_new(false);
    size_t size;
    struct rule_table *table = spec_compile(spec, &size);
    fputs("#include \"precompile/table.h\"\n\nconst uint64_t precompiled_rules[] = {", out);
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)table + at, MIN(sizeof word, size - at));
        fprintf(out, "%#" PRIx64 ",%s", word, at % 128 ? "" : "\n");
    }
    fprintf(out, "};\nconst size_t precompiled_rules_size = %zu;\n", size);
    free(table);
    spec_free(spec);
    return fclose(out) != 0;
}
