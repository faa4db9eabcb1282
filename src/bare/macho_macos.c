#include "bare/macho.h"

#include "bare/compiler.h"
#include "bare/sys.h"

#include <mach-o/fat.h>

enum { SLICES_MAX = 16, COMMANDS_MAX = 4096, ARM64 = 0x100000c };

uint32_t macho_big_endian(int fd, uint64_t offset)
{
    uint32_t word;
    return sys_read_at(fd, &word, sizeof word, offset) == sizeof word ? __builtin_bswap32(word) : 0;
}

static uint64_t find_arm64_part(int fd)
{
    if (macho_big_endian(fd, 0) != FAT_MAGIC)
        return 0;
    uint32_t count = macho_big_endian(fd, offsetof(struct fat_header, nfat_arch));
    for (uint32_t i = 0; i < MIN(count, SLICES_MAX); i++) {
        uint64_t entry = sizeof(struct fat_header) + i * sizeof(struct fat_arch);
        if (macho_big_endian(fd, entry + offsetof(struct fat_arch, cputype)) == ARM64)
            return macho_big_endian(fd, entry + offsetof(struct fat_arch, offset));
    }
    return 0;
}

struct macho macho_open(int fd)
{
    struct macho file = {.fd = fd, .start = find_arm64_part(fd)};
    struct mach_header_64 header;
    if (sys_read_at(fd, &header, sizeof header, file.start) == sizeof header && header.magic == MH_MAGIC_64) {
        file.next = file.start + sizeof header;
        file.left = MIN(header.ncmds, COMMANDS_MAX);
    }
    return file;
}

bool macho_next(struct macho *file, union macho_command *command)
{
    if (!file->left || sys_read_at(file->fd, command, sizeof *command, file->next) != sizeof *command)
        return false;
    file->left--;
    file->next += command->any.cmdsize;
    return true;
}
