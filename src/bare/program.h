/* Whether the dynamic linker would load caulk into a program. */
#pragma once

#include <stdbool.h>

#define AGENT_FILE "libcaulk-agent.so"
#define AUDITOR_FILE "libcaulk-audit.so"

enum program_kind {
    PROGRAM_ORDINARY, /* or a script, or unreadable */
    PROGRAM_STATIC,
    PROGRAM_PRIVILEGED, /* setuid, setgid or with capabilities */
};

enum program_kind program_examine(const char *path);

/* Whether these variables tell it to. */
bool program_is_given_agent(char *const *environment);
