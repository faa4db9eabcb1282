/* What the analysis concludes from some recordings, and all that an output format needs. */
#pragma once

#include "analysis/stacks.h"
#include "recording/collection.h"

enum severity { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR, SEVERITY_NEVER };
enum finding_kind {
    FINDING_LEAK,
    FINDING_HELD,
    FINDING_GROWTH,
    FINDING_DOUBLE_RELEASE, /* this and the rest are misuse */
    FINDING_USE_AFTER_RELEASE,
    FINDING_WRONG_RELEASE,
    FINDING_RELEASE_AFTER_TEARDOWN,
    FINDING_UNKNOWN_RELEASE,
    FINDING_FAILED_RELEASE,
};
enum process_state { STATE_EXITED, STATE_KILLED, STATE_RUNNING, STATE_UNKNOWN };
enum role { ROLE_TEARDOWN, ROLE_RELEASE, ROLE_CREATE, ROLE_RETAIN };

extern const char *const severity_names[];
extern const char *const finding_kind_names[];
extern const char *const process_state_names[];
extern const char *const role_names[];

enum { STATUS_UNKNOWN = -1, HISTORY_POINTS = 8 };

struct process_summary {
    int pid;
    VEC(const char *) command;
    enum process_state state;
    int status;    /* as a shell gives it, or STATUS_UNKNOWN */
    bool finished; /* its exit handlers ran, so what it still held is leaked */
    uint64_t created;
};

struct counted_stack {
    const struct stack *stack;
    uint64_t count;
};

struct related_stack {
    enum role role;
    const struct stack *stack;
    uint64_t count;
    bool uncertain;    /* one of several candidates */
    bool other_handle; /* of another handle that had the same value */
};

struct finding {
    enum finding_kind kind;
    enum severity severity;
    bool growing;
    const char *api;
    const char *type;
    const char *call;
    const char *releaser;        /* may be NULL */
    bool optional;               /* the caller could have declined the handles */
    bool borrowed;               /* they were retained, not created, at these stacks */
    bool pooled;                 /* a pool owns them */
    bool container;              /* they destroy their members */
    enum rec_misuse_kind misuse; /* with a kind of misuse: more exactly */
    int status;                  /* of a failed release */
    bool fatal;                  /* the process died in one of the calls */
    uint64_t count;
    uint64_t bytes;
    uint64_t only_retained; /* of `count`, those that an unmatched retain alone keeps alive */
    VEC(int) pids;
    VEC(struct counted_stack) stacks; /* the commonest first; never empty */
    VEC(struct related_stack) related;
    uint64_t history[HISTORY_POINTS]; /* the most held in each part of the run */
};

static inline bool finding_is_misuse(const struct finding *finding)
{
    return finding->kind >= FINDING_DOUBLE_RELEASE;
}

struct verdict {
    VEC(struct process_summary) processes;
    VEC(struct finding) findings; /* the worst first */
    text_list blind_spots;
    bool checked; /* some call of a known API was recorded */
    uint64_t created;

    struct stacks *stacks;
    struct map findings_by_key;
};

/* The verdict points into `collection`. `skipped` holds patterns of wrapper functions. */
struct verdict *verdict_reach(struct collection *collection, const text_list *skipped);
void verdict_free(struct verdict *verdict);

bool verdict_fails(const struct verdict *verdict, enum severity threshold);
