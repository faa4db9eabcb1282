#include "agent/os/module_file.h"

#include "bare/syscall_linux.h"
#include "bare/text.h"

#include <elf.h>
#include <fcntl.h>

void module_read_build_id(const struct module *module, struct rec_module *record)
{
    const Elf64_Phdr *segments = module->headers;
    for (const Elf64_Phdr *segment = segments; segment < segments + module->header_count; segment++) {
        uintptr_t at = module->bias + segment->p_vaddr;
        uintptr_t end = at + segment->p_memsz;
        uintptr_t alignment = segment->p_align == 8 ? 8 : 4;
        if (segment->p_type != PT_NOTE || !sys_readable(at) || !sys_readable(end - 1))
            continue;
        while (at + sizeof(Elf64_Nhdr) <= end) {
            const Elf64_Nhdr *note = (const Elf64_Nhdr *)at;
            uintptr_t content = ROUND_UP(at + sizeof *note + note->n_namesz, alignment);
            at = ROUND_UP(content + note->n_descsz, alignment);
            if (at <= end && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
                memcmp(note + 1, "GNU", sizeof "GNU") == 0 && note->n_descsz <= sizeof record->build_id) {
                record->build_id_size = (uint16_t)note->n_descsz;
                memcpy(record->build_id, (const void *)content, note->n_descsz);
                return;
            }
        }
    }
}

/* If this line of /proc/self/maps holds `address`, the file that it names. */
static const char *mapped_file(char *line, uintptr_t address)
{
    const char *at = line;
    uint64_t start = text_number(&at, 16);
    at += *at == '-';
    if (address < start || address >= text_number(&at, 16))
        return NULL;
    const char *after_mark = text_after_last(at, " (deleted)");
    if (after_mark && !*after_mark)
        line[strlen(line) - strlen(" (deleted)")] = '\0';
    while (*at && *at != '/')
        at++;
    char *to = line;
    while (*at) {
        const char *after_newline = text_after(at, "\\012");
        *to++ = (char)(after_newline ? '\n' : *at);
        at = after_newline ? after_newline : at + 1;
    }
    *to = '\0';
    return *line ? line : NULL;
}

/* The result lasts until the next call. */
static const char *ask_kernel_for_path(uintptr_t address)
{
    static char chunk[4096];
    static char line[PATH_MAX + 128];
    const char *path = NULL;
    size_t length = 0;
    int fd = sys_open(SYS_OWN("maps"), O_RDONLY);
    if (fd < 0)
        return NULL;
    for (long got; !path && (got = sys(read, fd, chunk, sizeof chunk)) > 0;) {
        for (long i = 0; !path && i < got; i++) {
            if (chunk[i] == '\n') {
                line[length] = '\0';
                length = 0;
                path = mapped_file(line, address);
            } else if (length < sizeof line - 1) {
                line[length++] = chunk[i];
            }
        }
    }
    sys(close, fd);
    return path;
}

const char *module_path(const struct module *module)
{
    /* A relative name was relative to the directory of that moment. */
    bool lasting = module->name[0] == '/' && !text_after(module->name, "/proc/");
    const char *path = lasting ? NULL : ask_kernel_for_path(module->start);
    return path ? path : module->is_program && !*module->name ? agent_link.kernel.program : module->name;
}
