/* The files of apis/ and of the HTML report, which the build compiles into the command. */
#pragma once

struct embedded_file {
    const char *name;
    const char *text;
};

/* Ends with a NULL name. */
extern const struct embedded_file embedded_specs[];
extern const struct embedded_file embedded_answers[];
extern const struct embedded_file embedded_page[];
