/* A Mach-O file's symbols and lines come from atos, which also finds its dSYM or its object files. */
#include "symbols/binary.h"

#include "bare/macho.h"
#include "bare/text.h"
#include "symbols/atos.h"

#include <string.h>
#include <unistd.h>

struct contents {
    struct atos *atos;
};

bool binary_has_build_id(int fd, const struct rec_module *identity)
{
    struct macho file = macho_open(fd);
    for (union macho_command command; macho_next(&file, &command);)
        if (command.any.cmd == LC_UUID)
            return identity->build_id_size == sizeof command.uuid.uuid &&
                   memcmp(identity->build_id, command.uuid.uuid, sizeof command.uuid.uuid) == 0;
    return false;
}

void binary_load(struct binary *binary)
{
    binary->contents = allocate(1, sizeof *binary->contents);
    char *path;
    int fd = binary_locate(binary, &path);
    if (fd >= 0) {
        close(fd);
        binary->contents->atos = atos_start(path);
        free(path);
    }
    /* The system's libraries lie only in dyld's cache, so no user could supply their files. */
    if (fd >= 0 || text_after(binary->path, "/System/") || text_after(binary->path, "/usr/lib/"))
        binary->state = BINARY_FOUND;
}

void binary_unload(struct binary *binary)
{
    atos_stop(binary->contents->atos);
    free(binary->contents);
}

void binary_describe(struct binary *binary, uint64_t address, const char *callee, place_list *places)
{
    (void)callee; /* atos says nothing of tail calls */
    atos_ask(binary->contents->atos, address, places);
    if (!places->count)
        *vec_add(places) = (struct place){.address = address};
}
