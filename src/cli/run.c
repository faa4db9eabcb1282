/* caulk run */
#include "base/fail.h"
#include "cli/commands.h"
#include "cli/deliver.h"
#include "cli/output_file.h"
#include "launch/child.h"
#include "launch/environment.h"
#include "launch/workspace.h"

#include <unistd.h>

static void record(struct workspace *workspace, const struct options *options, struct child *child)
{
    struct spec *spec = options_load_spec(options);
    struct agent_files files = agent_files_find();
    if (options->json)
        output_file_check(options->json);
    workspace_create(workspace, options->output, options->operands, spec);
    spec_free(spec);

    text_list environment = environment_make(&files, workspace);
    child_run(child, options->operands, environment.items, workspace->run, options->json != NULL);
    text_list_free(&environment);
    agent_files_free(&files);
}

/* A recording is worth keeping where the program's end may call for a second look. */
static bool ended_badly(const struct verdict *verdict, const struct child *child)
{
    bool unfinished = child->killed;
    vec_each (process, &verdict->processes)
        unfinished |= process->state == STATE_RUNNING;
    return verdict->checked && unfinished;
}

int command_run(int count, char **arguments)
{
    static const struct usage usage = {"run [OPTION...] [--] PROGRAM [ARG...]",
                                       "Run a program and its children, then report on standard error.",
                                       OPTIONS_RECORD | OPTIONS_SPEC | OPTIONS_REPORT, true};
    struct options options = options_parse(&usage, count, arguments);
    if (!options.operands[0])
        fail("no program given; try 'caulk run -- ./app'");

    struct workspace workspace;
    struct child child;
    record(&workspace, &options, &child);
    if (!child.started) {
        workspace_remove(&workspace);
        options_free(&options);
        return child.status;
    }

    struct collection collection = {0};
    char *error = collection_add(&collection, workspace.folder, workspace.name);
    int status = STATUS_CAULK_FAILED;
    bool keep = options.output;
    if (error) {
        complain("the recording is lost: %s", error);
    } else {
        struct verdict *verdict = verdict_reach(&collection, &options.skipped_frames);
        status = deliver(verdict, &options, STDERR_FILENO);
        if (ended_badly(verdict, &child) || status == STATUS_CAULK_FAILED) {
            complain("the recording is kept; read it again with 'caulk report %s'",
                     keep ? options.output : workspace.folder);
            keep = true;
        }
        verdict_free(verdict);
    }
    free(error);
    collection_free(&collection);
    if (keep)
        workspace_close(&workspace);
    else
        workspace_remove(&workspace);
    options_free(&options);
    return child.status ? child.status : status;
}
