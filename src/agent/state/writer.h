/*
 * Appends records to a recording from inside the watched process. Thread-safe.
 *
 * The writer keeps no descriptor, since the program may close them all; it opens the file again to grow
 * it. Its mapping holds a lock on the file, by which a reader knows that the process still runs.
 */
#pragma once

#include "agent/state/lock.h"
#include "formats/recording.h"

#include <limits.h>

enum {
    WRITER_SEGMENTS_MAX = 1 << 17, /* 4 GiB */
    WRITER_UNITS_PER_SEGMENT = REC_SEGMENT_SIZE / REC_UNIT,
    WRITER_TEXT_MAX = REC_SEGMENT_SIZE - sizeof(struct rec_segment) - sizeof(struct rec_text) - 1,
};

struct writer {
    struct rec_header *header;
    lock_t lock;
    uint32_t mapped; /* segments */
    uint64_t device, inode;
    struct {
        rec_ref next;
        uint32_t room; /* in units */
    } open[REC_KINDS];
    char path[PATH_MAX];
    char *segments[WRITER_SEGMENTS_MAX];
};

/* Creates the file named by `writer->path`, which must not exist. Returns 0 or a negative errno. */
int writer_create(struct writer *writer);

/* Makes the file a recording, once the header has been filled in. */
void writer_publish(struct writer *writer);

/* Grows the file ahead of need, if it can. */
void writer_make_room(struct writer *writer, size_t bytes);

/* Zeroed space for a record, or 0 after writer_stop or when the file cannot grow, which also stops it. */
rec_ref writer_add(struct writer *writer, enum rec_kind kind, size_t size);

/* The first of `count` such records, one after the other. */
rec_ref writer_add_row(struct writer *writer, enum rec_kind kind, size_t size, uint32_t count);

/* Cuts the text at WRITER_TEXT_MAX. */
rec_ref writer_add_text(struct writer *writer, const char *bytes, size_t length);

/* Goes through the slots of one kind of fixed-size record, used or not. Start with 0; 0 is also the end. */
rec_ref writer_next(const struct writer *writer, enum rec_kind kind, rec_ref previous);

/* Marks the recording as incomplete from now on. Existing records can still be changed. */
void writer_stop(struct writer *writer, int error);

static inline bool writer_stopped(const struct writer *writer)
{
    return load_relaxed(&writer->header->stop_error) != 0;
}

static inline void *writer_at(const struct writer *writer, rec_ref ref)
{
    return writer->segments[ref / WRITER_UNITS_PER_SEGMENT] +
           (size_t)(ref % WRITER_UNITS_PER_SEGMENT) * REC_UNIT;
}
