/* The input is an .api file. */
#include "spec/spec.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Without the built-in files, which would take most of the time. */
    text_list switches = {(char *[]){"torch_cpu"}, size % 2};
    struct spec *spec = spec_new_empty(&switches);
    char *text = copy_text_part((const char *)data, size);
    char *error = spec_add_text(spec, "file", text);
    if (!error && spec->rules.count && spec->effects.count)
        free(spec_compile(spec, &size));
    free(error);
    free(text);
    spec_free(spec);
    return 0;
}
