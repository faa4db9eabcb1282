/* caulk report */
#include "base/fail.h"
#include "cli/commands.h"
#include "cli/filters.h"
#include "cli/outputs.h"

#include <signal.h>
#include <unistd.h>

int command_report(int count, char **arguments)
{
    static const struct usage usage = {
        "report [OPTION...] DIR...", "Report on the recordings in each DIR, finished or still being written.",
        OPTIONS_VIEW | OPTIONS_REPORT | OPTIONS_METRICS, false};
    struct options options = options_parse(&usage, count, arguments);
    if (!options.operands[0])
        fail("no folder given; 'caulk run -o DIR' keeps recordings for 'caulk report DIR'");
    struct judge judge = judge_open(&options);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    struct verdict *verdict = judge_operands(&judge, options.operands);
    judge_apply_baseline(&judge, verdict);
    int status = deliver(verdict, &options, STDOUT_FILENO);
    verdict_free(verdict);
    judge_close(&judge);
    options_free(&options);
    return status;
}
