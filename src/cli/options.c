#include "cli/options.h"

#include "base/fail.h"

#include <getopt.h>
#include <stdio.h>

enum { OPTION_JSON = 256, OPTION_FAIL_ON, OPTION_SPEC, OPTION_SKIP_FRAME };

static const struct known_option {
    const char *name;
    int key; /* the short option, if it is a letter */
    unsigned groups;
    const char *value;
    const char *help;
} known_options[] = {
    {"output", 'o', OPTIONS_RECORD, "DIR", "keep the recordings in DIR"},
    {"spec", OPTION_SPEC, OPTIONS_SPEC, "FILE", "load one more .api file; may be repeated"},
    {"json", OPTION_JSON, OPTIONS_REPORT, "FILE", "also write the report as JSON; - is standard output"},
    {"fail-on", OPTION_FAIL_ON, OPTIONS_REPORT, "LEVEL",
     "exit with 23 from this severity up: error (default), warning, note or never"},
    {"skip-frame", OPTION_SKIP_FRAME, OPTIONS_REPORT, "PATTERN",
     "blame the callers of these wrapper functions; may be repeated"},
    {"verbose", 'v', OPTIONS_REPORT, NULL, "print every finding with all its stacks"},
    {"help", 'h', ~0U, NULL, "print this help"},
};

static _Noreturn void print_help(const struct usage *usage)
{
    printf("Usage: caulk %s\n%s\n\n", usage->synopsis, usage->description);
    for (const struct known_option *option = known_options; option < known_options + COUNT_OF(known_options);
         option++) {
        if (!(option->groups & usage->groups))
            continue;
        char *long_form = format("--%s %s", option->name, option->value ? option->value : "");
        if (option->key < OPTION_JSON)
            printf("  -%c, %-21s %s\n", option->key, long_form, option->help);
        else
            printf("      %-21s %s\n", long_form, option->help);
        free(long_form);
    }
    exit(0);
}

static enum severity parse_severity(const char *name)
{
    for (enum severity severity = SEVERITY_NOTE; severity <= SEVERITY_NEVER; severity++)
        if (strcmp(name, severity_names[severity]) == 0)
            return severity;
    fail("--fail-on takes error, warning, note or never, not '%s'", name);
}

static void take_option(struct options *options, const struct usage *usage, int key)
{
    if (key == 'o')
        options->output = optarg;
    else if (key == OPTION_JSON)
        options->json = optarg;
    else if (key == OPTION_FAIL_ON)
        options->fail_on = parse_severity(optarg);
    else if (key == OPTION_SPEC)
        text_list_add_once(&options->specs, copy_text(optarg));
    else if (key == OPTION_SKIP_FRAME)
        text_list_add_once(&options->skipped_frames, copy_text(optarg));
    else if (key == 'v')
        options->verbose = true;
    else
        print_help(usage);
}

/* getopt accepts abbreviations, which a script would come to rely on and a new option could make ambiguous.
 */
static void refuse_abbreviation(const struct option *option, char **arguments)
{
    const char *typed = arguments[optind - (optarg == arguments[optind - 1] ? 2 : 1)];
    if (strncmp(typed + 2, option->name, strlen(option->name)) != 0)
        fail("unknown option '%s'; did you mean '--%s'?", typed, option->name);
}

struct options options_parse(const struct usage *usage, int count, char **arguments)
{
    struct option long_options[COUNT_OF(known_options) + 1] = {0};
    char letters[2 * COUNT_OF(known_options) + 3] = {0};
    struct option *next_long = long_options;
    char *next_letter = stpcpy(letters, usage->runs_program ? "+:" : ":");
    for (const struct known_option *option = known_options; option < known_options + COUNT_OF(known_options);
         option++) {
        if (!(option->groups & usage->groups))
            continue;
        *next_long++ =
            (struct option){option->name, option->value ? required_argument : no_argument, NULL, option->key};
        if (option->key < OPTION_JSON) {
            *next_letter++ = (char)option->key;
            next_letter = stpcpy(next_letter, option->value ? ":" : "");
        }
    }

    struct options options = {.fail_on = SEVERITY_ERROR};
    for (int key, index = -1; (key = getopt_long(count, arguments, letters, long_options, &index)) != -1;
         index = -1) {
        bool is_letter = optopt && optopt < OPTION_JSON && strncmp(arguments[optind - 1], "--", 2) != 0;
        if (key == '?' && is_letter)
            fail("unknown option '-%c'; 'caulk %s --help' lists the options", optopt, arguments[0]);
        if (key == '?')
            fail("unknown option '%s'; 'caulk %s --help' lists the options", arguments[optind - 1],
                 arguments[0]);
        if (index >= 0)
            refuse_abbreviation(&long_options[index], arguments);
        if (key == ':' || (optarg && !*optarg))
            fail("option '%s' needs a value", arguments[optind - (optarg == arguments[optind - 1] ? 2 : 1)]);
        take_option(&options, usage, key);
    }
    options.operands = arguments + optind;
    return options;
}

void options_free(struct options *options)
{
    text_list_free(&options->specs);
    text_list_free(&options->skipped_frames);
}

struct spec *options_load_spec(const struct options *options)
{
    struct spec *spec = spec_new(false);
    vec_each (path, &options->specs) {
        char *error = spec_add_file(spec, *path);
        if (error)
            fail("%s", error);
    }
    return spec;
}
