#include "recording/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { FIRST_SEGMENTS = 8, LARGEST_STEP = 1024 };

static long write_zeroes(int fd, uint64_t offset, uint64_t size)
{
    static char zeroes[REC_SEGMENT_SIZE];
    for (uint64_t end = offset + size; offset < end;) {
        long written = sys(pwrite64, fd, zeroes, MIN(end - offset, sizeof zeroes), offset);
        if (written < 0 && written != -EINTR)
            return written;
        offset += (uint64_t)MAX(written, 0);
    }
    return 0;
}

/* Touching a mapped page that the disk has no room for would raise SIGBUS. */
static long reserve(int fd, uint64_t offset, uint64_t size)
{
    /* Passing this limit would raise SIGXFSZ. */
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    sys(prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
    if (offset + size > limit.rlim_cur)
        return -EFBIG;
    /* A timer's signal can interrupt fallocate every time, so it gets one try. */
    long error = sys(fallocate, fd, 0, offset, size);
    return error == -EOPNOTSUPP || error == -ENOSYS || error == -EINTR ? write_zeroes(fd, offset, size)
                                                                       : error;
}

static int map_more(struct writer *writer, int fd, uint32_t count)
{
    uint64_t offset = (uint64_t)writer->mapped * REC_SEGMENT_SIZE;
    size_t size = (size_t)count * REC_SEGMENT_SIZE;
    long error = reserve(fd, offset, size);
    if (error)
        return (int)error;
    char *memory = sys_map_file(fd, offset, size, PROT_READ | PROT_WRITE);
    if (!memory)
        return -ENOMEM;
    /* A child must neither write here nor keep the file's lock alive. */
    sys(madvise, memory, size, MADV_DONTFORK);
    for (size_t i = 0; i < count; i++)
        writer->segments[writer->mapped++] = memory + i * REC_SEGMENT_SIZE;
    return 0;
}

static int grow(struct writer *writer)
{
    uint32_t step = MIN(MAX(writer->mapped / 4, FIRST_SEGMENTS), LARGEST_STEP);
    step = MIN(step, WRITER_SEGMENTS_MAX - writer->mapped);
    if (!step)
        return -EFBIG;
    int fd = sys_open(writer->path, O_RDWR | O_NOFOLLOW);
    if (fd < 0)
        return fd;
    struct stat status = {0};
    sys(fstat, fd, &status);
    bool same_file = status.st_dev == writer->device && status.st_ino == writer->inode;
    int error = same_file ? map_more(writer, fd, step) : -ESTALE;
    sys(close, fd);
    return error;
}

int writer_create(struct writer *writer)
{
    int fd = sys_open(writer->path, O_RDWR | O_CREAT | O_EXCL);
    if (fd < 0)
        return fd;
    struct stat status = {0};
    sys(fstat, fd, &status);
    writer->device = status.st_dev;
    writer->inode = status.st_ino;
    while (sys(flock, fd, LOCK_EX) == -EINTR)
        continue;
    int error = map_more(writer, fd, FIRST_SEGMENTS);
    sys(close, fd);
    if (error) {
        sys(unlinkat, AT_FDCWD, writer->path, 0);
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

rec_ref writer_add(struct writer *writer, enum rec_kind kind, size_t size)
{
    uint32_t units = (uint32_t)((size + REC_UNIT - 1) / REC_UNIT);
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
