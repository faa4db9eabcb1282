#include "cli/restart.h"

#include "bare/rank.h"
#include "base/fail.h"
#include "cli/outputs.h"
#include "launch/earlier_runs.h"
#include "launch/folders.h"

#include <time.h>
#include <unistd.h>

/* Returns whether there was anything to tell. */
static bool tell(struct filters *filters, const struct earlier_run *run)
{
    char *error;
    struct verdict *verdict =
        filters_judge_files(filters, (char *[]){(char *)filters->options->output, NULL}, run->name, &error);
    bool checked = verdict && verdict->checked;
    if (checked) {
        char date[32];
        time_t started = (time_t)(run->started / 1000000000);
        strftime(date, sizeof date, "%Y-%m-%d %H:%M:%S UTC", gmtime(&started));
        complain("the previous run, begun at %s, was killed; this is what it had recorded", date);
        filters_apply_baseline(filters, verdict);
        outputs_write_text(verdict, filters->options, STDERR_FILENO);
        complain("that was the previous run; the new one starts now");
    }
    if (verdict)
        verdict_free(verdict);
    free(error);
    filters_forget_suppressed(filters);
    return checked;
}

void restart_look_back(struct filters *filters, bool quiet)
{
    const struct options *options = filters->options;
    if (quiet && options->keep < 0)
        return;
    earlier_runs runs = earlier_runs_list(options->output, rank_from(environ));
    /* It is marked first, so that not even a recording that caulk dies of can keep a server from starting. */
    vec_each (run, &runs)
        if (run->untold && earlier_run_mark_told(run) && !quiet)
            quiet = tell(filters, run);
    for (size_t i = (size_t)options->keep; options->keep >= 0 && i < runs.count; i++)
        folder_remove_entries(options->output, runs.items[i].name);
    earlier_runs_free(&runs);
}
