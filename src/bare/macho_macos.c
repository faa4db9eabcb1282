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

static bool is_arm64e(uint32_t type, uint32_t subtype)
{
    enum { SUBTYPE_BITS = 0xffffff, ARM64E = 2 };
    return type == ARM64 && (subtype & SUBTYPE_BITS) == ARM64E;
}

bool macho_is_unfit(int fd)
{
    struct mach_header_64 header;
    if (macho_big_endian(fd, 0) != FAT_MAGIC)
        return sys_read_at(fd, &header, sizeof header, 0) == sizeof header && header.magic == MH_MAGIC_64 &&
               (header.cputype != ARM64 || is_arm64e(ARM64, (uint32_t)header.cpusubtype));
    uint32_t count = macho_big_endian(fd, offsetof(struct fat_header, nfat_arch));
    for (uint32_t i = 0; i < MIN(count, SLICES_MAX); i++) {
        uint64_t entry = sizeof(struct fat_header) + i * sizeof(struct fat_arch);
        if (is_arm64e(macho_big_endian(fd, entry),
                      macho_big_endian(fd, entry + offsetof(struct fat_arch, cpusubtype))))
            return true;
    }
    return !find_arm64_part(fd);
}

bool macho_next(struct macho *file, union macho_command *command)
{
    if (!file->left || sys_read_at(file->fd, command, sizeof *command, file->next) != sizeof *command)
        return false;
    file->left--;
    file->next += command->any.cmdsize;
    return true;
}
