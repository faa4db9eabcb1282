/* Whether the dynamic linker would load caulk into a program. */
#pragma once

#include <stdbool.h>

#ifdef __APPLE__
#define AGENT_FILE "libcaulk-agent.dylib"
#define AGENT_VARIABLES "DYLD_INSERT_LIBRARIES"
#else
#define AGENT_FILE "libcaulk-agent.so"
#define AUDITOR_FILE "libcaulk-audit.so"
#define SIMULATOR_FILE "libcaulk-dry.so"
#define AGENT_VARIABLES "LD_AUDIT, LD_PRELOAD"
/* AddressSanitizer insists on being loaded first only so that nothing shadows its functions. */
#define ASAN_SETTING "verify_asan_link_order=0"
#endif

enum program_kind {
    PROGRAM_ORDINARY, /* or a script, or unreadable */
    PROGRAM_STATIC,
    PROGRAM_FOREIGN,    /* on Linux: 32-bit, or linked with musl */
    PROGRAM_PRIVILEGED, /* setuid, setgid or with capabilities */
    PROGRAM_PROTECTED,  /* on macOS: part of the system, or restricted like that */
    PROGRAM_HARDENED,   /* on macOS: signed so as to refuse other libraries */
    PROGRAM_UNFIT,      /* on macOS: for arm64e or x86-64, so that dyld would end it for want of the agent */
};

/* On macOS, a name without a slash is looked for in PATH. On Linux it is ordinary. */
enum program_kind program_examine(const char *path);

/* Whether these variables tell it to. */
bool program_is_given_agent(char *const *environment);

/* For a PROGRAM_UNFIT: a copy of the environment without the agent, which is never freed. */
char **program_withhold_agent(char *const *environment);
