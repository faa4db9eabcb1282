/* caulk diff */
#include "analysis/checks/blind_spots.h"
#include "analysis/compare/difference.h"
#include "base/fail.h"
#include "cli/commands.h"
#include "cli/filters.h"
#include "cli/outputs.h"

#include <signal.h>
#include <unistd.h>

int command_diff(int count, char **arguments)
{
    static const struct usage usage = {
        "diff [OPTION...] DIR_A DIR_B",
        "Report what B, a longer run or a newer build, holds beyond A, by call site.",
        OPTIONS_VIEW | OPTIONS_REPORT, false};
    struct options options = options_parse(&usage, count, arguments);
    char **folders = options.operands;
    if (!folders[0] || !folders[1] || folders[2])
        fail("'caulk diff' takes two folders of recordings, the shorter or older run first");
    struct judge judge = judge_open(&options);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    struct verdict *earlier = judge_operands(&judge, (char *[]){folders[0], NULL});
    judge_forget_suppressed(&judge);
    struct verdict *later = judge_operands(&judge, folders + 1);
    difference_take(later, earlier, BEYOND_SWING);
    blind_spots_copy(later, earlier);
    judge_apply_baseline(&judge, later);
    int status = deliver(later, &options, STDOUT_FILENO);
    verdict_free(earlier);
    verdict_free(later);
    judge_close(&judge);
    options_free(&options);
    return status;
}
