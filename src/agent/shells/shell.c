#include "agent/shells/shell.h"

#include "bare/text.h"

#include <stddef.h>

#ifdef __aarch64__
enum { MACHINE = EM_AARCH64 };
#else
enum { MACHINE = EM_X86_64 };
#endif

#define AT(member) offsetof(struct shell, member)

/* Returns its offset, or 0 if there is no room. */
static uint32_t add_name(struct shell *shell, const char *name)
{
    uint32_t size = (uint32_t)strlen(name) + 1;
    uint32_t offset = fetch_add(&shell->names_size, size);
    if (size > SHELL_NAMES_SIZE || offset > SHELL_NAMES_SIZE - size)
        return 0;
    memcpy(shell->names + offset, name, size);
    return offset;
}

void shell_lay_out(struct shell *shell, const char *name, uint16_t library, uintptr_t page_size)
{
    static const Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_machine = MACHINE,
        .e_version = EV_CURRENT,
        .e_phoff = AT(segments),
        .e_ehsize = sizeof header,
        .e_phentsize = sizeof(Elf64_Phdr),
        .e_phnum = COUNT_OF(shell->segments),
    };
    static const Elf64_Dyn dynamic[] = {
        {DT_SONAME, {1}},
        {DT_HASH, {AT(hash)}},
        {DT_STRTAB, {AT(names)}},
        {DT_STRSZ, {SHELL_NAMES_SIZE}},
        {DT_SYMTAB, {AT(symbols)}},
        {DT_SYMENT, {sizeof(Elf64_Sym)}},
        {DT_VERDEF, {AT(versions)}},
        {DT_VERSYM, {AT(symbol_versions)}},
        {DT_FLAGS_1, {DF_1_NODELETE}},
    };
    shell->header = header;
    memcpy(shell->dynamic, dynamic, sizeof dynamic);
    shell->segments[0] = (Elf64_Phdr){PT_LOAD, PF_R | PF_W, 0, 0, 0, sizeof *shell, sizeof *shell, page_size};
    shell->segments[1] = (Elf64_Phdr){PT_DYNAMIC,  PF_R | PF_W,           AT(dynamic),           AT(dynamic),
                                      AT(dynamic), sizeof shell->dynamic, sizeof shell->dynamic, 8};
    shell->segments[2] = (Elf64_Phdr){.p_type = PT_GNU_STACK, .p_flags = PF_R | PF_W};
    shell->library = library;
    shell->hash.bucket_count = SHELL_BUCKETS;
    shell->hash.chain_count = SHELL_SYMBOLS_MAX;
    shell->symbol_count = shell->names_size = 1;
    add_name(shell, name);
    shell_add_version(shell, "", 0);
}

static uint32_t *bucket_of(struct shell *shell, const char *name)
{
    uint32_t hash = 0;
    for (; *name; name++) {
        hash = (hash << 4) + (unsigned char)*name;
        hash = (hash ^ ((hash >> 24) & 0xf0)) & 0x0fffffff;
    }
    return &shell->hash.buckets[hash % SHELL_BUCKETS];
}

Elf64_Sym *shell_find(struct shell *shell, const char *name)
{
    for (uint32_t i = load_acquire(bucket_of(shell, name)); i; i = shell->hash.chains[i])
        if (shell->symbols[i].st_value && strcmp(shell->names + shell->symbols[i].st_name, name) == 0)
            return &shell->symbols[i];
    return NULL;
}

void shell_define(struct shell *shell, const char *name, uintptr_t address)
{
    uint32_t offset = address && !shell_find(shell, name) ? add_name(shell, name) : 0;
    uint32_t index = offset ? fetch_add(&shell->symbol_count, 1) : SHELL_SYMBOLS_MAX;
    if (index >= SHELL_SYMBOLS_MAX)
        return;
    shell->symbols[index] = (Elf64_Sym){.st_name = offset,
                                        .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
                                        .st_shndx = 1,
                                        .st_value = address - (uintptr_t)shell};
    uint32_t *bucket = bucket_of(shell, name);
    do
        shell->hash.chains[index] = load_acquire(bucket);
    while (!compare_swap(bucket, shell->hash.chains[index], index));
}

void shell_add_version(struct shell *shell, const char *name, uint32_t hash)
{
    struct shell_version *version = shell->versions;
    for (; version < shell->versions + shell->version_count; version++)
        if (strcmp(shell->names + version->name.vda_name, name) == 0)
            return;
    if (shell->version_count == SHELL_VERSIONS_MAX)
        return;
    *version = (struct shell_version){
        {VER_DEF_CURRENT, .vd_ndx = 1, .vd_cnt = 1, .vd_hash = hash, .vd_aux = sizeof version->definition},
        {.vda_name = add_name(shell, name)}};
    if (shell->version_count++)
        version[-1].definition.vd_next = sizeof *version;
}

bool shell_claims(const struct link *link, uint16_t library, const char *name)
{
    uint32_t pattern = rules_simulated(link->rules)[library - 1].functions;
    return pattern && text_fits(name, rules_text(link->rules, pattern));
}

uintptr_t shell_stub(struct link *link, const struct rule *rule, const char *name)
{
    uintptr_t stub = link_hook(link, rule, name, link->simulation.answer, false);
    return link_is_stub(link, stub) ? stub : 0;
}
