#include "bare/restrictions.h"

#include "bare/compiler.h"
#include "bare/macho.h"
#include "bare/sys.h"
#include "bare/text.h"

#include <string.h>

/* Of a code signature, for which the SDK has no header. */
#define SIGNATURE_MAGIC 0xfade0cc0U
enum { SLOT_DIRECTORY = 0, SLOT_ENTITLEMENTS = 5, SLOTS_MAX = 64, ENTITLEMENTS_MAX = 1 << 16 };
enum { SIGNED_RESTRICTED = 0x800, SIGNED_LIBRARY_VALIDATION = 0x2000, SIGNED_HARDENED = 0x10000 };

/* Where one part of a signature starts, with its magic number and its length, or 0. */
static uint64_t find_slot(int fd, uint64_t signature, uint32_t type)
{
    uint32_t count =
        macho_big_endian(fd, signature) == SIGNATURE_MAGIC ? macho_big_endian(fd, signature + 8) : 0;
    for (uint64_t i = 0; i < MIN(count, SLOTS_MAX); i++)
        if (macho_big_endian(fd, signature + 12 + 8 * i) == type)
            return signature + macho_big_endian(fd, signature + 16 + 8 * i);
    return 0;
}

/* Entitlements are a property list in XML. */
static bool is_entitled(int fd, uint64_t signature, const char *key_ending)
{
    uint64_t slot = find_slot(fd, signature, SLOT_ENTITLEMENTS);
    uint32_t length = slot ? macho_big_endian(fd, slot + 4) : 0;
    char *text = length > 8 && length <= ENTITLEMENTS_MAX ? sys_allocate(length) : NULL;
    if (!text)
        return false;
    const char *value =
        sys_read_at(fd, text, length - 8, slot + 8) > 0 ? text_after_last(text, key_ending) : NULL;
    bool granted = value && text_after(value + strspn(value, " \t\r\n"), "<true");
    sys_free(text, length);
    return granted;
}

static enum program_kind judge_signature(int fd, uint64_t signature)
{
    uint64_t directory = find_slot(fd, signature, SLOT_DIRECTORY);
    uint32_t flags = directory ? macho_big_endian(fd, directory + 12) : 0;
    if (flags & SIGNED_RESTRICTED)
        return PROGRAM_PROTECTED;
    bool ignores_variables =
        flags & SIGNED_HARDENED && !is_entitled(fd, signature, ".cs.allow-dyld-environment-variables</key>");
    bool refuses_library = flags & (SIGNED_HARDENED | SIGNED_LIBRARY_VALIDATION) &&
                           !is_entitled(fd, signature, ".cs.disable-library-validation</key>");
    return ignores_variables || refuses_library ? PROGRAM_HARDENED : PROGRAM_ORDINARY;
}

enum program_kind restrictions_read(int fd)
{
    enum program_kind kind = PROGRAM_ORDINARY;
    struct macho file = macho_open(fd);
    for (union macho_command command; macho_next(&file, &command);) {
        if (command.any.cmd == LC_SEGMENT_64 &&
            strncmp(command.segment.segname, "__RESTRICT", sizeof command.segment.segname) == 0)
            return PROGRAM_PROTECTED;
        if (command.any.cmd == LC_CODE_SIGNATURE)
            kind = judge_signature(fd, file.start + command.data.dataoff);
    }
    return kind != PROGRAM_PROTECTED && macho_is_unfit(fd) ? PROGRAM_UNFIT : kind;
}
