/* caulk report */
#include "base/fail.h"
#include "cli/commands.h"
#include "cli/deliver.h"
#include "cli/output_file.h"

#include <signal.h>
#include <unistd.h>

int command_report(int count, char **arguments)
{
    static const struct usage usage = {
        "report [OPTION...] DIR...", "Report on the recordings in each DIR, finished or still being written.",
        OPTIONS_REPORT, false};
    struct options options = options_parse(&usage, count, arguments);
    if (!options.operands[0])
        fail("no folder given; 'caulk run -o DIR' keeps recordings for 'caulk report DIR'");
    if (options.json)
        output_file_check(options.json);
    signal(SIGPIPE, SIG_IGN);

    struct collection collection = {0};
    for (char **path = options.operands; *path; path++) {
        char *error = collection_add(&collection, *path, "");
        if (error)
            fail("%s", error);
    }
    struct verdict *verdict = verdict_reach(&collection, &options.skipped_frames);
    int status = deliver(verdict, &options, STDOUT_FILENO);
    verdict_free(verdict);
    collection_free(&collection);
    options_free(&options);
    return status;
}
