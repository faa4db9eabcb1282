#include "cli/outputs.h"

#include "base/fail.h"
#include "cli/output_file.h"
#include "report/html.h"
#include "report/json.h"
#include "report/metrics.h"
#include "report/sarif.h"
#include "report/text.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define FILES_OF(options)                                                                                    \
    {                                                                                                        \
        (options)->json, (options)->html, (options)->sarif, (options)->metrics                               \
    }

static bool is_stdout(const char *name)
{
    return same_text(name, "-") || same_text(name, "/dev/stdout");
}

void outputs_check(const struct options *options)
{
    const char *const names[] = FILES_OF(options);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        for (size_t j = 0; names[i] && j < i; j++)
            if (same_text(names[i], names[j]) && !same_text(names[i], "/dev/null"))
                fail("two formats cannot both be written to %s", names[i]);
        if (names[i])
            output_file_check(names[i]);
    }
}

bool outputs_need_stdout(const struct options *options)
{
    const char *const names[] = FILES_OF(options);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i] && output_file_is_stream(names[i]))
            return true;
    return false;
}

struct page {
    char *text;
    size_t size;
    struct printer printer;
};

static void page_open(struct page *page, int fd, bool verbose)
{
    page->printer = (struct printer){.out = open_memstream(&page->text, &page->size),
                                     .colour = printer_wants_colour(fd),
                                     .verbose = verbose};
    if (!page->printer.out)
        fail("out of memory");
}

/* In one piece, so that the lines of several runs on one terminal do not mix. */
static bool page_send(struct page *page, int fd)
{
    fclose(page->printer.out);
    FILE *stream = fd == STDOUT_FILENO ? stdout : stderr;
    bool written = fwrite(page->text, 1, page->size, stream) == page->size && fflush(stream) == 0;
    free(page->text);
    /* A closed standard error must not change the status of a run, nor must a reader that has had enough. */
    if (written || fd != STDOUT_FILENO || errno == EPIPE)
        return true;
    complain("cannot write the report: %s", strerror(errno));
    return false;
}

bool outputs_write_text(const struct verdict *verdict, const struct options *options, int fd)
{
    const char *const names[] = FILES_OF(options);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        fd = is_stdout(names[i]) ? STDERR_FILENO : fd;
    struct page page;
    page_open(&page, fd, options->verbose);
    report_text(&page.printer, verdict);
    return page_send(&page, fd);
}

void outputs_write_one_line(const struct verdict *verdict, int rank, const char *folder)
{
    struct page page;
    page_open(&page, STDERR_FILENO, false);
    report_one_line(&page.printer, verdict, rank, folder);
    page_send(&page, STDERR_FILENO);
}

static bool write_file(const struct verdict *verdict, const char *name,
                       void (*report)(FILE *, const struct verdict *))
{
    struct output_file file;
    if (!name || !output_file_open(&file, name))
        return !name;
    report(file.stream, verdict);
    return output_file_close(&file);
}

bool outputs_write_metrics(const struct verdict *verdict, const char *path)
{
    struct output_file file;
    if (!path || !output_file_open(&file, path))
        return !path;
    const char *name = file_name(path);
    const char *suffix = strrchr(name, '.');
    char *stem = suffix && suffix > name ? copy_text_part(name, (size_t)(suffix - name)) : copy_text(name);
    report_metrics(file.stream, verdict, stem);
    free(stem);
    return output_file_close(&file);
}

bool outputs_write_files(const struct verdict *verdict, const struct options *options)
{
    bool written = write_file(verdict, options->json, report_json);
    written &= write_file(verdict, options->html, report_html);
    written &= write_file(verdict, options->sarif, report_sarif);
    return outputs_write_metrics(verdict, options->metrics) && written;
}

int outputs_status(const struct verdict *verdict, const struct options *options, bool written)
{
    return !written ? STATUS_CAULK_FAILED : verdict_fails(verdict, options->fail_on) ? STATUS_FINDINGS : 0;
}

int outputs_write(const struct verdict *verdict, const struct options *options, int fd)
{
    bool written = outputs_write_text(verdict, options, fd);
    return outputs_status(verdict, options, outputs_write_files(verdict, options) && written);
}
