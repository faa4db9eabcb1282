/* Runs a model again and again through ONNX Runtime's table of functions. */
#include "scenario.h"

#include <onnxruntime_c_api.h>

enum { ROUNDS = 40 };

/* y = Relu(x), for one float, in ONNX's encoding. */
static const char model[] = "\x08\x07\x42\x02\x10\x0d\x3a\x33\x0a\x0c\x0a\x01x\x12\x01y\x22\x04Relu\x12\x01g"
                            "\x5a\x0f\x0a\x01x\x12\x0a\x0a\x08\x08\x01\x12\x04\x0a\x02\x08\x01"
                            "\x62\x0f\x0a\x01y\x12\x0a\x0a\x08\x08\x01\x12\x04\x0a\x02\x08\x01";

static const OrtApi *ort;
static OrtSession *session;
static const OrtValue *input;

static OrtStatus *run(const char *name, OrtValue **output)
{
    return ort->Run(session, NULL, (const char *[]){"x"}, &input, 1, &name, 1, output); /* @run */
}

/* An output that the caller passes in again is the same one. */
static void outputs(void)
{
    OrtValue *output = NULL;
    for (int i = 0; i < ROUNDS; i++) {
        output = fixed ? output : NULL;
        CHECK(!run("y", &output));
    }
    if (fixed)
        ort->ReleaseValue(output);
}

static void statuses(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        OrtValue *output = NULL;
        OrtStatus *failure = run("no such output", &output);
        CHECK(failure);
        if (fixed)
            ort->ReleaseStatus(failure);
    }
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {{"outputs", outputs}, {"statuses", statuses}, {NULL, NULL}};
    OrtEnv *environment;
    OrtSessionOptions *options;
    OrtAllocator *allocator;
    OrtValue *tensor;
    ort = OrtGetApiBase()->GetApi(ORT_API_VERSION);
    CHECK(!ort->CreateEnv(ORT_LOGGING_LEVEL_FATAL, "", &environment) && !ort->CreateSessionOptions(&options));
    CHECK(!ort->CreateSessionFromArray(environment, model, sizeof model - 1, options, &session));
    CHECK(!ort->GetAllocatorWithDefaultOptions(&allocator));
    CHECK(!ort->CreateTensorAsOrtValue(allocator, (int64_t[]){1}, 1, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT,
                                       &tensor));
    input = tensor;
    choose_scenario(scenarios, count, arguments)->run();
    ort->ReleaseValue(tensor);
    ort->ReleaseSession(session);
    ort->ReleaseSessionOptions(options);
    ort->ReleaseEnv(environment);
    return 0;
}
