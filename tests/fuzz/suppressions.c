/* The input is a file of suppressions, which are then matched with one stack. */
#include "analysis/verdict/suppressions.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct place place = {.function = "gpu::Pool<int>::grow", .file = "/src/pool.cpp"};
    struct stack stack = {.call = "clCreateBuffer", .frames = {&(struct frame){.place = &place}, 1}};
    struct suppressions suppressions = {0};
    char *text = copy_text_part((const char *)data, size);
    char *error = suppressions_add_text(&suppressions, "file", text);
    if (!error)
        suppressions_apply(&suppressions, &(struct finding){.type = "cl_mem"},
                           (struct counted_stack){&stack, 1, 1});
    free(error);
    free(text);
    suppressions_free(&suppressions);
    return 0;
}
