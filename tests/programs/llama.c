/* Answers requests with llama.cpp, each in a context of its own. Usage: llama MODEL [fixed] */
#include "check.h"

#include <llama.h>

int main(int count, char **arguments)
{
    llama_backend_init();
    struct llama_model *model = llama_model_load_from_file(arguments[1], llama_model_default_params());
    CHECK(model);
    for (int i = 0; i < 30; i++) {
        llama_token prompt[] = {1, 2, 3};
        struct llama_context *context =
            llama_init_from_model(model, llama_context_default_params()); /* @context */
        CHECK(context && llama_decode(context, llama_batch_get_one(prompt, 3)) == 0 &&
              llama_get_logits(context));
        if (count > 2)
            llama_free(context);
    }
    llama_model_free(model);
    return 0;
}
