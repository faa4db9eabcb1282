#include "agent/os/image_macos.h"

#include <mach-o/nlist.h>

const void *image_command(const struct module *module, uint32_t type, const void *previous)
{
    const struct load_command *command = module->headers;
    for (uint16_t i = 0; i < module->header_count; i++) {
        if (command->cmd == type && (uintptr_t)command > (uintptr_t)previous)
            return command;
        command = (const void *)((const char *)command + command->cmdsize);
    }
    return NULL;
}

static const struct segment_command_64 *find_segment(const struct module *module, const char *name)
{
    const struct segment_command_64 *segment = NULL;
    while ((segment = image_command(module, LC_SEGMENT_64, segment)) &&
           strncmp(segment->segname, name, sizeof segment->segname) != 0)
        continue;
    return segment;
}

struct module image_describe(const struct mach_header_64 *header, const char *name)
{
    struct module module = {
        .is_program = header->filetype == MH_EXECUTE,
        .header_count = (uint16_t)header->ncmds,
        .start = (uintptr_t)header,
        .end = (uintptr_t)header,
        .headers = header + 1,
        .name = name,
    };
    const struct segment_command_64 *text = find_segment(&module, SEG_TEXT);
    if (!text)
        return module;
    module.bias = module.start - text->vmaddr;
    module.end += text->vmsize;
    for (const struct segment_command_64 *segment = text;
         !image_is_systems(&module) && (segment = image_command(&module, LC_SEGMENT_64, segment));)
        module.end = MAX(module.end, module.bias + segment->vmaddr + segment->vmsize);
    return module;
}

bool image_names_any(const struct module *module, bool (*wanted)(const char *name))
{
    const struct segment_command_64 *tables = find_segment(module, SEG_LINKEDIT);
    const struct symtab_command *table = image_command(module, LC_SYMTAB, NULL);
    const struct dysymtab_command *parts = image_command(module, LC_DYSYMTAB, NULL);
    if (!tables || !table || !parts)
        return false;
    uintptr_t file = module->bias + tables->vmaddr - tables->fileoff;
    const struct nlist_64 *symbols = (const struct nlist_64 *)(file + table->symoff);
    /* The local symbols come first. */
    for (uint32_t i = parts->ilocalsym + parts->nlocalsym; i < table->nsyms; i++) {
        const char *name = (const char *)file + table->stroff + symbols[i].n_un.n_strx;
        if (symbols[i].n_un.n_strx < table->strsize && *name == '_' && wanted(name + 1))
            return true;
    }
    return false;
}
