#include "cli/deliver.h"

#include "base/fail.h"
#include "cli/output_file.h"
#include "report/json.h"
#include "report/text.h"

#include <errno.h>
#include <unistd.h>

/* In one piece, so that the lines of several runs on one terminal do not mix. */
static bool write_text(const struct verdict *verdict, const struct options *options, int fd)
{
    char *text = NULL;
    size_t size = 0;
    struct printer printer = {open_memstream(&text, &size), printer_wants_colour(fd), options->verbose};
    if (!printer.out)
        fail("out of memory");
    report_text(&printer, verdict);
    fclose(printer.out);
    FILE *stream = fd == STDOUT_FILENO ? stdout : stderr;
    bool written = fwrite(text, 1, size, stream) == size && fflush(stream) == 0;
    free(text);
    /* A closed standard error must not change the status of a run, nor must a reader that has had enough. */
    if (written || fd != STDOUT_FILENO || errno == EPIPE)
        return true;
    complain("cannot write the report: %s", strerror(errno));
    return false;
}

static bool write_json(const struct verdict *verdict, const char *name)
{
    struct output_file file;
    if (!output_file_open(&file, name))
        return false;
    report_json(file.stream, verdict);
    return output_file_close(&file);
}

int deliver(const struct verdict *verdict, const struct options *options, int fd)
{
    bool json_takes_stdout =
        options->json && (strcmp(options->json, "-") == 0 || strcmp(options->json, "/dev/stdout") == 0);
    bool written = write_text(verdict, options, json_takes_stdout ? STDERR_FILENO : fd);
    if (options->json)
        written &= write_json(verdict, options->json);
    if (!written)
        return STATUS_CAULK_FAILED;
    return verdict_fails(verdict, options->fail_on) ? STATUS_FINDINGS : 0;
}
