/*
 * Runs those parts of the macOS port that only read Mach-O files, on any system.
 * Usage: PROGRAM restrictions FILE | PROGRAM image FILE FUNCTION
 */
#include "agent/os/image_macos.h"
#include "agent/os/module_file.h"
#include "bare/macho.h"
#include "bare/restrictions.h"
#include "check.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum { LARGEST_IMAGE = 1 << 26 };

static const char *sought;

static bool is_sought(const char *name)
{
    return strcmp(name, sought) == 0;
}

/* Lays the segments out as dyld does. */
static void *load(int fd)
{
    static _Alignas(16) char memory[LARGEST_IMAGE];
    uint64_t base = 0;
    struct macho file = macho_open(fd);
    for (union macho_command command; macho_next(&file, &command);) {
        const struct segment_command_64 *segment = &command.segment;
        if (command.any.cmd != LC_SEGMENT_64 || !segment->filesize)
            continue;
        base = segment->fileoff ? base : segment->vmaddr;
        CHECK(segment->vmaddr - base + segment->vmsize <= sizeof memory);
        CHECK(pread(fd, &memory[segment->vmaddr - base], segment->filesize, (off_t)segment->fileoff) > 0);
    }
    return memory;
}

static void print_image(int fd)
{
    struct module module = image_describe(load(fd), "");
    struct rec_module record = {0};
    module_read_build_id(&module, &record);
    printf("%d %" PRIxPTR " %" PRIxPTR " %d ", module.is_program, module.start - module.bias,
           module.end - module.bias, image_names_any(&module, is_sought));
    for (size_t i = 0; i < record.build_id_size; i++)
        printf("%02X", record.build_id[i]);
}

int main(int count, char **arguments)
{
    static const char *const kinds[] = {[PROGRAM_ORDINARY] = "ordinary",
                                        [PROGRAM_PROTECTED] = "protected",
                                        [PROGRAM_HARDENED] = "hardened",
                                        [PROGRAM_UNFIT] = "unfit"};
    CHECK(count >= 3);
    int fd = open(arguments[2], O_RDONLY);
    sought = arguments[3];
    if (strcmp(arguments[1], "image") == 0)
        print_image(fd);
    else
        printf("%s", kinds[restrictions_read(fd)]);
    return 0;
}
