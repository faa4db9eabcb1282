#include "cli/filters.h"

#include "base/fail.h"
#include "cli/outputs.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static struct suppressions *load_suppressions(const text_list *files)
{
    struct suppressions *suppressions = files->count ? allocate(1, sizeof *suppressions) : NULL;
    vec_each (file, files) {
        char *error = suppressions_add_file(suppressions, *file);
        if (error)
            fail("%s", error);
    }
    return suppressions;
}

struct judge judge_open(const struct options *options)
{
    struct judge judge = {.options = options};
    vec_each (folder, &options->binaries)
        if (access(*folder, R_OK) != 0)
            fail("cannot read %s: %s", *folder, strerror(errno));
    judge.inquest.suppressions = load_suppressions(&options->suppressions);
    char *error = options->baseline ? baseline_read(options->baseline, &judge.baseline) : NULL;
    if (error)
        fail("%s", error);
    deliver_check(options);
    judge.inquest.stacks = stacks_new(&options->skipped_frames, &options->binaries);
    judge.inquest.wants_peak = options->verbose || options->json || options->html;
    return judge;
}

void judge_close(struct judge *judge)
{
    if (judge->inquest.suppressions)
        suppressions_free(judge->inquest.suppressions);
    free(judge->inquest.suppressions);
    if (judge->baseline)
        baseline_free(judge->baseline);
    stacks_free(judge->inquest.stacks);
}

struct verdict *judge_files(struct judge *judge, char *const *paths, const char *prefix, char **error)
{
    struct collection collection = {0};
    *error = NULL;
    for (; *paths && !*error; paths++)
        *error = collection_add(&collection, *paths, prefix);
    struct verdict *verdict = *error ? NULL : verdict_reach(&collection, &judge->inquest);
    collection_free(&collection);
    return verdict;
}

struct verdict *judge_operands(struct judge *judge, char *const *paths)
{
    char *error;
    struct verdict *verdict = judge_files(judge, paths, "", &error);
    if (!verdict)
        fail("%s", error);
    return verdict;
}

void judge_apply_baseline(const struct judge *judge, struct verdict *verdict)
{
    if (judge->baseline)
        baseline_apply(judge->baseline, verdict);
}

void judge_forget_suppressed(struct judge *judge)
{
    if (judge->inquest.suppressions)
        suppressions_forget_counts(judge->inquest.suppressions);
}
