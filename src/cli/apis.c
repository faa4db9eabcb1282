/* caulk apis */
#include "base/fail.h"
#include "base/utf8.h"
#include "cli/commands.h"
#include "cli/rules.h"
#include "report/printer.h"

#include <string.h>
#include <unistd.h>

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct spec_api *)a)->name, ((const struct spec_api *)b)->name);
}

int command_apis(int count, char **arguments)
{
    static const struct usage usage = {"apis [OPTION...]",
                                       "List the APIs that caulk knows, and how far each has been verified.",
                                       OPTIONS_SPEC, false};
    struct options options = options_parse(&usage, count, arguments);
    if (options.operands[0])
        fail("'caulk apis' takes no argument such as '%s'; to check a file, use --spec", options.operands[0]);
    struct spec *spec = rules_load_spec(&options);
    struct printer printer = {.out = stdout, .colour = printer_wants_colour(STDOUT_FILENO)};
    size_t width = 0;
    vec_sort(&spec->apis, by_name);
    vec_each (api, &spec->apis)
        width = MAX(width, utf8_width(api->name) + 2);
    vec_each (api, &spec->apis) {
        if (!api->function_count && !api->type_count)
            continue;
        print_column(&printer, BOLD, api->name, width);
        print(&printer, PLAIN, "%s%s%s, %s", api->covers ? api->covers : "", api->covers ? ": " : "",
              words_for_amount(api->function_count, "function").text,
              words_for_amount(api->type_count, "type").text);
        end_line(&printer);
        print_column(&printer, PLAIN, "", width);
        print(&printer, PLAIN, "tested: %s", api->tested ? api->tested : "not stated");
        end_line(&printer);
    }
    spec_free(spec);
    options_free(&options);
    return fflush(stdout) == 0 ? 0 : STATUS_CAULK_FAILED;
}
