/*
 * Matches the call sites of two runs, between which the program may have been edited and rebuilt.
 *
 * Sites are alike if they have the same family of finding, type, call and function. Where a function has
 * several such, they are paired in the order of their lines.
 */
#pragma once

#include "analysis/verdict/finding.h"

struct site_mark {
    uint64_t likeness;
    uint64_t file;
    uint64_t position; /* the line, or else the offset */
    uint64_t count, bytes;
    unsigned level;                /* a site can be matched only with an earlier one of at least its level */
    size_t index;                  /* the caller's own */
    const struct site_mark *match; /* the result, or NULL */
};

typedef VEC(struct site_mark) mark_list;

/* What both a finding and its JSON tell of it. The texts are as in JSON, and any may be NULL. */
struct site_facts {
    enum finding_kind family;
    const char *api, *type, *call;
    const char *function, *file, *module;
    uint64_t line, offset;
};

struct site_mark mark_from_facts(const struct site_facts *facts);
struct site_mark mark_from_finding(const struct finding *finding, enum finding_kind family);

/* Reorders both lists, and sets `match` in both. */
void marks_match(mark_list *earlier, mark_list *later);
