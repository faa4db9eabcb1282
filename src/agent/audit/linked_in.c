#include "agent/audit/linked_in.h"

#include "agent/audit/redirect.h"
#include "agent/audit/stripped.h"
#include "agent/shells/shell.h"
#include "bare/syscall_linux.h"
#include "bare/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#ifdef __aarch64__
static const uint32_t jump_before[] = {0x58000050, 0xd61f0200}; /* ldr x16, .+8; br x16 */
#else
static const uint8_t jump_before[] = {0xff, 0x25, 0, 0, 0, 0}; /* jmp *0(%rip) */
#endif
enum { JUMP_SIZE = sizeof jump_before + sizeof(uintptr_t), RECOVERED_MAX = 2048 };

/* The module's .symtab, in its mapped file, or what was recovered in its place. */
struct table {
    const Elf64_Sym *first, *end;
    const char *names;
    size_t names_size;
};

static bool holds(uint64_t file_size, uint64_t offset, uint64_t size)
{
    return offset <= file_size && size <= file_size - offset;
}

/* Empty if there is none of that name. */
static struct section find_section(const char *file, uint64_t size, const char *name)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;
    if (size < sizeof *header || !holds(size, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr)) ||
        header->e_shstrndx >= header->e_shnum)
        return (struct section){0};
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(file + header->e_shoff);
    const Elf64_Shdr *names = &sections[header->e_shstrndx];
    size_t name_size = strlen(name) + 1;
    for (const Elf64_Shdr *section = sections; section < sections + header->e_shnum; section++)
        if (holds(size, names->sh_offset, names->sh_size) &&
            holds(names->sh_size, section->sh_name, name_size) &&
            memcmp(file + names->sh_offset + section->sh_name, name, name_size) == 0 &&
            holds(size, section->sh_offset, section->sh_size))
            return (struct section){file + section->sh_offset, section->sh_addr, section->sh_size};
    return (struct section){0};
}

static struct table find_table(const char *file, uint64_t size)
{
    struct section symbols = find_section(file, size, ".symtab");
    struct section names = find_section(file, size, ".strtab");
    if (!symbols.size || !names.size || names.bytes[names.size - 1])
        return (struct table){0};
    const Elf64_Sym *first = (const Elf64_Sym *)symbols.bytes;
    return (struct table){first, first + symbols.size / sizeof *first, names.bytes, names.size};
}

/* NULL unless it is a function of the module's own. */
static const char *name_of(const struct table *table, const Elf64_Sym *symbol)
{
    return ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF &&
                   symbol->st_name < table->names_size
               ? table->names + symbol->st_name
               : NULL;
}

/* Of several that fit, the last. */
static const struct static_library *recognise(const struct rule_table *rules, const struct table *table)
{
    const struct static_library *known = rules_statics(rules);
    uint32_t found = 0;
    for (const Elf64_Sym *symbol = table->first; symbol < table->end; symbol++) {
        const char *name = name_of(table, symbol);
        for (uint32_t i = found; name && i < rules->static_count; i++)
            found = strcmp(name, rules_text(rules, known[i].sign)) == 0 ? i + 1 : found;
    }
    return found ? &known[found - 1] : NULL;
}

static const struct rule *rule_of(struct link *link, uint16_t library, const char *name)
{
    const struct rule *rule =
        name && shell_claims(link, library, name) ? rules_find(&link->cache, name, 0) : NULL;
    return rule && rule->answer ? rule : NULL;
}

/* 1 + its index, or 0. */
static uint16_t library_of(struct link *link, const struct static_library *known)
{
    const struct rule *sign = rules_find(&link->cache, rules_text(link->rules, known->sign), 0);
    return sign && sign->answer ? rules_answer(link->rules, sign)->library : 0;
}

/* `symbols` has room for RECOVERED_MAX. */
static struct table recover_table(struct link *link, const char *file, uint64_t size, Elf64_Sym *symbols)
{
    const struct static_library *known = rules_statics(link->rules);
    uint16_t library = link->rules->static_count ? library_of(link, known) : 0;
    if (!library)
        return (struct table){0};
    struct stripped module = {find_section(file, size, ".text"), find_section(file, size, ".rodata"),
                              find_section(file, size, ".eh_frame_hdr")};
    const char *pattern = rules_text(link->rules, rules_simulated(link->rules)[library - 1].functions);
    size_t count =
        stripped_functions(&module, rules_text(link->rules, known->sign), pattern, symbols, RECOVERED_MAX);
    return (struct table){symbols, symbols + count, module.constants.bytes, module.constants.size};
}

static bool divert_all(struct link *link, const struct image *image, const struct table *table,
                       const struct static_library *known)
{
    uint16_t library = library_of(link, known);
    /* What lies among the functions with a row is the library's too. A name elsewhere is the program's own.
     */
    uintptr_t start = UINTPTR_MAX;
    uintptr_t end = 0;
    for (const Elf64_Sym *symbol = table->first; library && symbol < table->end; symbol++) {
        if (rule_of(link, library, name_of(table, symbol))) {
            start = MIN(start, symbol->st_value);
            end = MAX(end, symbol->st_value + JUMP_SIZE);
        }
    }
    uintptr_t page = (image->bias + start) & -link->kernel.page_size;
    if (!end || sys(mprotect, page, image->bias + end - page, PROT_READ | PROT_WRITE))
        return false;
    const struct image version = {.soname = rules_text(link->rules, known->name)};
    for (const Elf64_Sym *symbol = table->first; symbol < table->end; symbol++) {
        const char *name =
            symbol->st_value >= start && symbol->st_value + JUMP_SIZE <= end ? name_of(table, symbol) : NULL;
        if (!name || !shell_claims(link, library, name) ||
            (symbol->st_size < JUMP_SIZE && symbol->st_value % 16))
            continue;
        const struct rule *rule = rule_of(link, library, name);
        uintptr_t stub = shell_stub(
            link, rule ? redirect_variant(link, (uint32_t)(rule - link->cache.rules), &version) : NULL, name);
        char *function = (char *)(image->bias + symbol->st_value);
        if (stub) {
            memcpy(function, jump_before, sizeof jump_before);
            memcpy(function + sizeof jump_before, &stub, sizeof stub);
        }
    }
    return sys(mprotect, page, image->bias + end - page, PROT_READ | PROT_EXEC) == 0;
}

/* Such a library reaches its driver that way, which spares reading the files of most modules. */
static bool imports_dlopen(const struct image *image)
{
    for (uint32_t i = 1, count = image->symbols ? image_symbol_count(image) : 0; i < count; i++)
        if (image->symbols[i].st_shndx == SHN_UNDEF &&
            strcmp(image->strings + image->symbols[i].st_name, "dlopen") == 0)
            return true;
    return false;
}

void linked_in_divert(struct link *link, const struct image *image, const char *path)
{
    int fd = imports_dlopen(image) ? sys_open(path, O_RDONLY) : -1;
    if (fd < 0)
        return;
    uint64_t size = sys_describe_open(fd).size;
    char *file = sys_map_file(fd, 0, size, PROT_READ);
    sys_close(fd);
    if (!file)
        return;
    struct table table = find_table(file, size);
    const struct static_library *known = recognise(link->rules, &table);
    Elf64_Sym *recovered =
        known || image->machine != EM_X86_64 ? NULL : sys_allocate(RECOVERED_MAX * sizeof *recovered);
    if (recovered) {
        table = recover_table(link, file, size, recovered);
        known = recognise(link->rules, &table);
    }
    if (known && !divert_all(link, image, &table, known))
        run_note(link->run, NOTE_UNHOOKED_LIBRARY, path, EPERM);
    if (recovered)
        sys_free(recovered, RECOVERED_MAX * sizeof *recovered);
    sys_free(file, size);
}
