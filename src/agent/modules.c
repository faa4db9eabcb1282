#include "agent/modules.h"

#include "bare/text.h"

#include <fcntl.h>
#include <sys/stat.h>

static void read_build_id(const struct module *module, struct rec_module *record)
{
    for (const Elf64_Phdr *segment = module->segments; segment < module->segments + module->segment_count;
         segment++) {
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
    static char chunk[CPU_PAGE_SIZE];
    static char line[PATH_MAX + 128];
    const char *path = NULL;
    size_t length = 0;
    int fd = sys_open("/proc/self/maps", O_RDONLY);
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

static const char *path_of(const struct module *module)
{
    /* A relative name was relative to the directory of that moment. */
    bool lasting = module->name[0] == '/' && !text_after(module->name, "/proc/");
    const char *path = lasting ? NULL : ask_kernel_for_path(module->start);
    return path ? path : module->name;
}

rec_ref module_record(struct process *process, const struct module *module)
{
    rec_ref ref = map_get(&process->loaded, module->serial, 0);
    if (ref || writer_stopped(&process->writer))
        return ref;

    const char *path = path_of(module);
    struct stat status = {0};
    sys(newfstatat, AT_FDCWD, path, &status, 0);
    struct rec_module record = {
        .flags =
            (module->is_program ? REC_MODULE_PROGRAM : 0) | (module->is_provider ? REC_MODULE_PROVIDER : 0),
        .start = module->start - module->bias,
        .end = module->end - module->bias,
        .file_size = (uint64_t)status.st_size,
        .modified = (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec,
    };
    read_build_id(module, &record);

    uint64_t hash =
        hash_bytes(hash_mix(record.file_size, record.modified), record.build_id, record.build_id_size);
    hash = hash_text(hash, path);
    ref = map_get(&process->modules, hash, 0);
    if (!ref) {
        record.path = writer_add_text(&process->writer, path, strlen(path));
        ref = writer_add(&process->writer, REC_MODULE, sizeof record);
        if (!process_remember(process, &process->modules, hash, 0, ref))
            return 0;
        *(struct rec_module *)record_at(process, ref) = record;
    }
    process_remember(process, &process->loaded, module->serial, 0, ref);
    return ref;
}
