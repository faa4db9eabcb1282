#include "agent/state/writer.h"

#include "formats/run.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

enum { LEAST_SLIVER = 1024, DOUBLES_UP_TO = 8, LARGEST_STEP = 1024 };

/* Each mapping has to start at a page of the file. */
enum { PAGE_SEGMENTS = ROUND_UP(CPU_PAGE_MAX, REC_SEGMENT_SIZE) / REC_SEGMENT_SIZE };

/* A longer file, and its part that is to be mapped. That overlaps the last mapping. */
struct extension {
    uint32_t first, end; /* segments */
    struct sys_range fresh, mapping;
};

static struct extension plan(const struct writer *writer, uint32_t end)
{
    uint32_t first = writer->mapped ? (writer->mapped - 1) / PAGE_SEGMENTS * PAGE_SEGMENTS : 0;
    uint64_t offset = (uint64_t)first * REC_SEGMENT_SIZE;
    uint64_t size = rec_file_size(writer->mapped);
    return (struct extension){
        first, end, {size, rec_file_size(end) - size}, {offset, rec_file_size(end) - offset}};
}

static int adopt(struct writer *writer, const struct extension *extension, char *memory)
{
    if (!memory)
        return -ENOMEM;
    /* A child must neither write here nor keep the file's lock alive. */
    sys_keep_from_children(memory, extension->mapping.size);
    for (; writer->mapped < extension->end; writer->mapped++)
        writer->segments[writer->mapped] =
            memory + (size_t)(writer->mapped - extension->first) * REC_SEGMENT_SIZE;
    return 0;
}

static int extend(struct writer *writer, int fd, const struct extension *extension)
{
    /* Touching a mapped page that the disk has no room for would raise SIGBUS. */
    int error = sys_reserve(fd, extension->fresh.offset, extension->fresh.size);
    return error ? error
                 : adopt(writer, extension,
                         sys_map_file(fd, extension->mapping.offset, extension->mapping.size,
                                      PROT_READ | PROT_WRITE));
}

static bool is_own_file(const struct writer *writer, struct sys_file file)
{
    return file.device == writer->device && file.inode == writer->inode;
}

/* For when the program has used up its descriptors. */
static bool extend_by_name(struct writer *writer, const struct extension *extension)
{
    return is_own_file(writer, sys_describe(writer->path)) &&
           adopt(writer, extension,
                 sys_extend_mapped(writer->path, writer->segments[extension->first], extension->mapping)) ==
               0;
}

static int grow(struct writer *writer, uint32_t step)
{
    if (writer->mapped == WRITER_SEGMENTS_MAX)
        return -EFBIG;
    struct extension extension = plan(writer, MIN(writer->mapped + step, WRITER_SEGMENTS_MAX));
    int fd = run_open(writer->path, O_RDWR | O_NOFOLLOW);
    if (fd < 0)
        return (fd == -EMFILE || fd == -ENFILE) && extend_by_name(writer, &extension) ? 0 : fd;
    int error = is_own_file(writer, sys_describe_open(fd)) ? extend(writer, fd, &extension) : -ESTALE;
    sys_close(fd);
    return error;
}

void writer_make_room(struct writer *writer, size_t bytes)
{
    lock_take(&writer->lock);
    uint32_t wanted = writer->header->segment_count + (uint32_t)(bytes / REC_SEGMENT_SIZE);
    if (wanted > writer->mapped)
        grow(writer, wanted - writer->mapped);
    lock_drop(&writer->lock);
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
    struct extension first = plan(writer, 1);
    int error = extend(writer, fd, &first);
    sys_close(fd);
    if (error) {
        sys_unlink(writer->path);
        return error;
    }
    writer->header = (struct rec_header *)writer->segments[0];
    writer->header->version = REC_VERSION;
    writer->header->segment_count = 1;
    writer->header->slivers_end = sizeof *writer->header;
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

static struct rec_segment *segment_at(const struct writer *writer, uint64_t offset)
{
    return writer_at(writer, (rec_ref)(offset / REC_UNIT));
}

static void open_at(struct writer *writer, uint64_t offset, size_t room, enum rec_kind kind, size_t size)
{
    struct rec_segment *segment = segment_at(writer, offset);
    segment->kind = kind;
    segment->record_size = kind == REC_TEXT || kind == REC_STACK ? 0 : (uint32_t)size;
    segment->size = offset < REC_SEGMENT_SIZE ? (uint32_t)room : 0;
    writer->open[kind].next = (rec_ref)((offset + sizeof *segment) / REC_UNIT);
    writer->open[kind].room = (uint32_t)(room - sizeof *segment) / REC_UNIT;
}

static void open_segment(struct writer *writer, enum rec_kind kind, size_t size, size_t needed)
{
    struct rec_header *header = writer->header;
    uint32_t index = header->segment_count;
    size_t sliver =
        ROUND_UP(MAX(needed + sizeof(struct rec_segment), LEAST_SLIVER), sizeof(struct rec_segment));
    if (index == 1 && header->slivers_end + sliver <= REC_SLIVERS_LIMIT) {
        open_at(writer, header->slivers_end, sliver, kind, size);
        store_release(&header->slivers_end, header->slivers_end + (uint32_t)sliver);
        return;
    }
    uint32_t step = MIN(MAX(index / 4, MIN(index, DOUBLES_UP_TO)), LARGEST_STEP);
    int error = index < writer->mapped ? 0 : grow(writer, step);
    if (error) {
        writer_stop(writer, -error);
        return;
    }
    open_at(writer, (uint64_t)index * REC_SEGMENT_SIZE, REC_SEGMENT_SIZE, kind, size);
    store_release(&header->segment_count, index + 1);
}

rec_ref writer_add_row(struct writer *writer, enum rec_kind kind, size_t size, uint32_t count)
{
    uint32_t units = (uint32_t)((size + REC_UNIT - 1) / REC_UNIT) * count;
    rec_ref ref = 0;
    lock_take(&writer->lock);
    if (!writer_stopped(writer) && writer->open[kind].room < units)
        open_segment(writer, kind, size, (size_t)units * REC_UNIT);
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

static uint64_t end_of(const struct writer *writer, uint64_t offset)
{
    return offset + (offset < REC_SEGMENT_SIZE ? segment_at(writer, offset)->size : REC_SEGMENT_SIZE);
}

rec_ref writer_next(const struct writer *writer, enum rec_kind kind, rec_ref previous)
{
    const struct rec_header *header = writer->header;
    uint64_t place = (uint64_t)previous * REC_UNIT;
    uint64_t offset = MAX(place - place % REC_SEGMENT_SIZE, sizeof *header);
    for (;; offset = end_of(writer, offset)) {
        if (offset == load_acquire(&header->slivers_end))
            offset = REC_SEGMENT_SIZE;
        if (offset >= (uint64_t)load_acquire(&header->segment_count) * REC_SEGMENT_SIZE)
            return 0;
        const struct rec_segment *segment = segment_at(writer, offset);
        uint64_t next = place < offset ? offset + sizeof *segment : place + segment->record_size;
        if (segment->kind == kind && next + segment->record_size <= end_of(writer, offset))
            return (rec_ref)(next / REC_UNIT);
    }
}
