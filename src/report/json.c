#include "report/json.h"

#include "base/fail.h"
#include "base/utf8.h"

#include <jansson.h>
#include <string.h>

enum { SCHEMA = 1 };

/* JSON has no way to hold a byte that is not UTF-8, so such a byte is spelled \xNN. */
static json_t *text(const char *bytes)
{
    if (!bytes)
        return json_null();
    char *valid = allocate(strlen(bytes) * 4 + 1, 1);
    for (char *next = valid; *bytes;) {
        size_t length = utf8_character(bytes);
        if (length)
            next = mempcpy(next, bytes, length);
        else
            next += snprintf(next, 5, "\\x%02x", (unsigned char)*bytes);
        bytes += length ? length : 1;
    }
    json_t *string = json_string(valid);
    free(valid);
    return string;
}

static json_t *number(uint64_t value)
{
    return json_integer((json_int_t)MIN(value, (uint64_t)INT64_MAX));
}

static json_t *frame_object(const struct frame *frame)
{
    const struct place *place = frame->place;
    return json_pack("{so so so so so sb}", "function", text(place->function), "file", text(place->file),
                     "line", place->line ? json_integer(place->line) : json_null(), "module",
                     text(frame_module(frame)), "offset",
                     frame->binary ? number(place->address) : json_null(), "inlined", place->inlined);
}

static json_t *frames_array(const struct stack *stack)
{
    json_t *frames = json_array();
    vec_each (frame, &stack->frames)
        json_array_append_new(frames, frame_object(frame));
    return frames;
}

static json_t *finding_object(const struct finding *finding)
{
    json_t *pids = json_array();
    json_t *stacks = json_array();
    json_t *related = json_array();
    vec_each (pid, &finding->pids)
        json_array_append_new(pids, json_integer(*pid));
    vec_each (counted, &finding->stacks)
        json_array_append_new(stacks, json_pack("{so so}", "count", number(counted->count), "frames",
                                                frames_array(counted->stack)));
    vec_each (other, &finding->related)
        json_array_append_new(related,
                              json_pack("{ss so so}", "role", role_names[other->role], "call",
                                        text(other->stack->call), "frames", frames_array(other->stack)));
    return json_pack("{ss ss sb so so so so so so so so so}", "kind", finding_kind_names[finding->kind],
                     "severity", severity_names[finding->severity], "growing", finding->growing, "api",
                     text(finding->api), "type", text(finding->type), "call", text(finding->call), "count",
                     number(finding->count), "bytes", number(finding->bytes), "pids", pids, "site",
                     frame_object(stack_site(finding->stacks.items[0].stack)), "stacks", stacks, "related",
                     related);
}

static json_t *process_object(const struct process_summary *process)
{
    json_t *command = json_array();
    vec_each (argument, &process->command)
        json_array_append_new(command, text(*argument));
    return json_pack("{si sn so ss so so}", "pid", process->pid, "rank", "command", command, "state",
                     process_state_names[process->state], "status",
                     process->status == STATUS_UNKNOWN ? json_null() : json_integer(process->status),
                     "created", number(process->created));
}

/* Writes one item of a top-level array and frees it, so that a large report is never whole in memory. */
static void write_item(FILE *out, json_t *item, bool first)
{
    if (!item)
        fail("out of memory");
    fputs(first ? "\n    " : ",\n    ", out);
    json_dumpf(item, out, JSON_ENCODE_ANY);
    json_decref(item);
}

void report_json(FILE *out, const struct verdict *verdict)
{
    fprintf(out, "{\n  \"schema\": %d,\n  \"processes\": [", SCHEMA);
    vec_each (process, &verdict->processes)
        write_item(out, process_object(process), process == verdict->processes.items);
    fputs("\n  ],\n  \"findings\": [", out);
    vec_each (finding, &verdict->findings)
        write_item(out, finding_object(finding), finding == verdict->findings.items);
    fputs("\n  ],\n  \"blind_spots\": [", out);
    vec_each (sentence, &verdict->blind_spots)
        write_item(out, text(*sentence), sentence == verdict->blind_spots.items);
    fputs("\n  ]\n}\n", out);
}
