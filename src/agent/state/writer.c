#include "agent/state/writer.h"

#include "formats/run.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

enum { FIRST_SEGMENTS = 8, LARGEST_STEP = 1024 };

/* Each mapping has to start at a page of the file. */
enum { STEP_UNIT = ROUND_UP(CPU_PAGE_MAX, REC_SEGMENT_SIZE) / REC_SEGMENT_SIZE };

static void add_segments(struct writer *writer, char *memory, uint32_t count)
{
    /* A child must neither write here nor keep the file's lock alive. */
    sys_keep_from_children(memory, (size_t)count * REC_SEGMENT_SIZE);
    for (size_t i = 0; i < count; i++)
        writer->segments[writer->mapped++] = memory + i * REC_SEGMENT_SIZE;
}

static int map_more(struct writer *writer, int fd, uint32_t count)
{
    uint64_t offset = (uint64_t)writer->mapped * REC_SEGMENT_SIZE;
    size_t size = (size_t)count * REC_SEGMENT_SIZE;
    /* Touching a mapped page that the disk has no room for would raise SIGBUS. */
    int error = sys_reserve(fd, offset, size);
    if (error)
        return error;
    char *memory = sys_map_file(fd, offset, size, PROT_READ | PROT_WRITE);
    if (!memory)
        return -ENOMEM;
    add_segments(writer, memory, count);
    return 0;
}

static bool is_own_file(const struct writer *writer, struct sys_file file)
{
    return file.device == writer->device && file.inode == writer->inode;
}

/* For when the program has used up its descriptors. */
static bool map_more_by_name(struct writer *writer, uint32_t count)
{
    char *end = writer->segments[writer->mapped - 1] + REC_SEGMENT_SIZE;
    char *memory = is_own_file(writer, sys_describe(writer->path))
                       ? sys_extend_mapped(writer->path, end, (uint64_t)writer->mapped * REC_SEGMENT_SIZE,
                                           (size_t)count * REC_SEGMENT_SIZE)
                       : NULL;
    if (memory)
        add_segments(writer, memory, count);
    return memory != NULL;
}

static int grow(struct writer *writer)
{
    uint32_t step = MIN(MAX(writer->mapped / 4, FIRST_SEGMENTS), LARGEST_STEP);
    step = MIN(ROUND_UP(step, STEP_UNIT), WRITER_SEGMENTS_MAX - writer->mapped);
    if (!step)
        return -EFBIG;
    int fd = run_open(writer->path, O_RDWR | O_NOFOLLOW);
    if (fd < 0)
        return (fd == -EMFILE || fd == -ENFILE) && map_more_by_name(writer, step) ? 0 : fd;
    int error = is_own_file(writer, sys_describe_open(fd)) ? map_more(writer, fd, step) : -ESTALE;
    sys_close(fd);
    return error;
}

int writer_create(struct writer *writer)
{
    int fd = run_open(writer->path, O_RDWR | O_CREAT | O_EXCL);
    if (fd < 0)
        return fd;
    struct sys_file file = sys_describe_open(fd);
    writer->device = file.device;
    writer->inode = file.inode;
    sys_lock_for_life(fd);
    int error = map_more(writer, fd, FIRST_SEGMENTS);
    sys_close(fd);
    if (error) {
        sys_unlink(writer->path);
        return error;
    }
    writer->header = (struct rec_header *)writer->segments[0];
    writer->header->version = REC_VERSION;
    writer->header->segment_count = 1;
    return 0;
}

void writer_publish(struct writer *writer)
{
    uint64_t magic;
    memcpy(&magic, REC_MAGIC, sizeof magic);
    store_release((uint64_t *)writer->header->magic, magic);
}

COLD void writer_stop(struct writer *writer, int error)
{
    if (writer_stopped(writer))
        return;
    writer->header->stopped_at = load_relaxed(&writer->header->clock);
    store_release(&writer->header->stop_error, error);
}

static void open_segment(struct writer *writer, enum rec_kind kind, size_t size)
{
    uint32_t index = writer->header->segment_count;
    int error = index < writer->mapped ? 0 : grow(writer);
    if (error) {
        writer_stop(writer, -error);
        return;
    }
    struct rec_segment *segment = (struct rec_segment *)writer->segments[index];
    segment->kind = kind;
    segment->record_size = kind == REC_TEXT || kind == REC_STACK ? 0 : (uint32_t)size;
    store_release(&writer->header->segment_count, index + 1);
    uint32_t header_units = sizeof *segment / REC_UNIT;
    writer->open[kind].next = index * WRITER_UNITS_PER_SEGMENT + header_units;
    writer->open[kind].room = WRITER_UNITS_PER_SEGMENT - header_units;
}

rec_ref writer_add_row(struct writer *writer, enum rec_kind kind, size_t size, uint32_t count)
{
    uint32_t units = (uint32_t)((size + REC_UNIT - 1) / REC_UNIT) * count;
    rec_ref ref = 0;
    lock_take(&writer->lock);
    if (!writer_stopped(writer) && writer->open[kind].room < units)
        open_segment(writer, kind, size);
    if (!writer_stopped(writer)) {
        ref = writer->open[kind].next;
        writer->open[kind].next += units;
        writer->open[kind].room -= units;
    }
    lock_drop(&writer->lock);
    return ref;
}

rec_ref writer_add(struct writer *writer, enum rec_kind kind, size_t size)
{
    return writer_add_row(writer, kind, size, 1);
}

rec_ref writer_add_text(struct writer *writer, const char *bytes, size_t length)
{
    length = MIN(length, WRITER_TEXT_MAX);
    rec_ref ref = writer_add(writer, REC_TEXT, sizeof(struct rec_text) + length + 1);
    if (ref) {
        struct rec_text *text = writer_at(writer, ref);
        text->length = (uint32_t)length;
        memcpy(text->bytes, bytes, length);
    }
    return ref;
}

rec_ref writer_next(const struct writer *writer, enum rec_kind kind, rec_ref previous)
{
    uint32_t index = previous / WRITER_UNITS_PER_SEGMENT;
    uint32_t units = previous ? ((struct rec_segment *)writer->segments[index])->record_size / REC_UNIT : 0;
    if (previous && previous % WRITER_UNITS_PER_SEGMENT + 2 * units <= WRITER_UNITS_PER_SEGMENT)
        return previous + units;
    while (++index < load_acquire(&writer->header->segment_count))
        if (((struct rec_segment *)writer->segments[index])->kind == kind)
            return index * WRITER_UNITS_PER_SEGMENT + (uint32_t)sizeof(struct rec_segment) / REC_UNIT;
    return 0;
}
