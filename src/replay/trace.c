#include "trace.h"

#include "rows.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct event {
    long long time;
    size_t size; /* 0 for a free */
    size_t pair;
};

struct events {
    struct event *all;
    size_t count, capacity;
};

static bool add_pair(void *data, const long long row[COLUMNS])
{
    struct events *events = data;
    if (!row[SIZE])
        return true;
    if (events->count == events->capacity) {
        events->capacity = 2 * events->capacity + 1024;
        struct event *grown = realloc(events->all, events->capacity * sizeof *grown);
        if (!grown)
            return false;
        events->all = grown;
    }
    size_t pair = events->count / 2;
    events->all[events->count++] = (struct event){row[LOWER], (size_t)row[SIZE], pair};
    events->all[events->count++] =
        (struct event){row[UPPER] > row[LOWER] ? row[UPPER] : row[LOWER] + 1, 0, pair};
    return true;
}

static int compare(const void *left, const void *right)
{
    const struct event *a = left;
    const struct event *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    if (!a->size != !b->size)
        return a->size ? 1 : -1;
    return (a->pair > b->pair) - (a->pair < b->pair);
}

static const char *make_steps(struct events *events, struct trace *trace)
{
    if (!events->count)
        return "it has no blocks";
    qsort(events->all, events->count, sizeof *events->all, compare);
    *trace =
        (struct trace){.steps = malloc(events->count * sizeof *trace->steps), .pairs = events->count / 2};
    size_t *slot_of = calloc(events->count, sizeof *slot_of);
    if (!trace->steps || !slot_of) {
        free(trace->steps);
        free(slot_of);
        return strerror(ENOMEM);
    }
    size_t *vacant = slot_of + trace->pairs;
    size_t vacancies = 0;
    for (size_t i = 0; i < events->count; i++) {
        const struct event *event = &events->all[i];
        if (event->size)
            slot_of[event->pair] = vacancies ? vacant[--vacancies] : trace->slots++;
        else
            vacant[vacancies++] = slot_of[event->pair];
        trace->steps[i] = (struct step){event->size, slot_of[event->pair]};
    }
    free(slot_of);
    return NULL;
}

bool trace_read(const char *path, struct trace *trace)
{
    struct events events = {0};
    bool is_read = rows_read(path, add_pair, &events);
    const char *problem = is_read ? make_steps(&events, trace) : NULL;
    free(events.all);
    if (problem)
        fprintf(stderr, "%s: %s\n", path, problem);
    return is_read && !problem;
}
