/*
 * A step of the build: compiles the built-in .api files, which would otherwise take half of a run's start-up.
 *
 * Usage: caulk-precompile OUTPUT.c
 */
#include "bare/compiler.h"
#include "base/fail.h"
#include "precompile/built_in.h"

#include <inttypes.h>
#include <stdio.h>

int main(int count, char **arguments)
{
    FILE *out = count == 2 ? fopen(arguments[1], "w") : NULL;
    if (!out)
        fail("give a file that can be written");
    size_t size;
    const struct rule_table *table = built_in_rules(&size);
    fputs("#include \"precompile/built_in.h\"\n\nstatic const uint64_t table[] = {", out);
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)table + at, MIN(sizeof word, size - at));
        fprintf(out, "%#" PRIx64 ",%s", word, at % 128 ? "" : "\n");
    }
    fprintf(out,
            "};\n\nconst struct rule_table *built_in_rules(size_t *size)\n{\n"
            "    if (size)\n        *size = %zu;\n    return (const void *)table;\n}\n",
            size);
    return fclose(out) != 0;
}
