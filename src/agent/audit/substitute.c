#include "agent/audit/substitute.h"

#include "agent/audit/redirect.h"
#include "agent/shells/shell.h"
#include "bare/syscall_linux.h"
#include "bare/text.h"

#include <sys/mman.h>
#include <unistd.h>

/* The shell that the dynamic linker is about to load. */
static struct {
    int fd; /* plus 1 */
    struct sys_file file;
    char name[PATH_MAX], path[PATH_MAX];
} pending;

/* After a look that loaded nothing, the program may have closed the descriptor and used its number again. */
static void close_pending(void)
{
    struct sys_file file = pending.fd ? sys_describe_open(pending.fd - 1) : (struct sys_file){0};
    if (file.inode && file.inode == pending.file.inode && file.device == pending.file.device)
        sys_close(pending.fd - 1);
    pending.fd = 0;
}

/* 1 + its index, or 0. A user's comes first. */
static uint16_t library_of(const struct link *link, const char *name)
{
    uint32_t number = link->rules->simulated_count;
    while (number &&
           !text_fits(name, rules_text(link->rules, rules_simulated(link->rules)[number - 1].files)))
        number--;
    return (uint16_t)number;
}

const char *substitute_for(struct link *link, const char *name)
{
    close_pending();
    const char *file = text_file_name(name);
    uint16_t library = library_of(link, file);
    if (!library || (file != name && sys_access(name, F_OK) != 0))
        return NULL;
    int fd = (int)sys(memfd_create, "caulk-shell", MFD_CLOEXEC);
    struct shell *shell = fd >= 0 && sys(ftruncate, fd, sizeof *shell) == 0
                              ? sys_map_file(fd, 0, sizeof *shell, PROT_READ | PROT_WRITE)
                              : NULL;
    if (shell) {
        shell_lay_out(shell, file, library, link->kernel.page_size);
        sys_free(shell, sizeof *shell);
    }
    pending.fd = MAX(fd, -1) + 1;
    pending.file = sys_describe_open(fd);
    pending.name[0] = pending.path[0] = '\0';
    text_append(pending.name, sizeof pending.name - 32, name);
    /* The slashes make room for the name. Without a shell the path leads nowhere, and not to a real library.
     */
    text_append(pending.path, sizeof pending.path, SYS_OWN("fd/"));
    for (const char *c = pending.name; *c; c++)
        text_append(pending.path, sizeof pending.path, "/");
    text_append_number(pending.path, sizeof pending.path, (uint32_t)fd);
    return pending.path;
}

/* Sets a bit for each index by which the image's symbols name a version of the shell. */
static void add_versions(struct shell *shell, const struct image *image, uint64_t wanted[4])
{
    for (const Elf64_Verneed *need = image->needs; need;
         need = need->vn_next ? (const void *)((const char *)need + need->vn_next) : NULL) {
        if (strcmp(text_file_name(image->strings + need->vn_file), shell_name(shell)) != 0)
            continue;
        for (const Elf64_Vernaux *version = (const void *)((const char *)need + need->vn_aux); version;
             version = version->vna_next ? (const void *)((const char *)version + version->vna_next) : NULL) {
            shell_add_version(shell, image->strings + version->vna_name, version->vna_hash);
            wanted[version->vna_other / 64 % 4] |= 1ULL << version->vna_other % 64;
        }
    }
}

/* Calls `visit` with each loaded object, shells apart, until it returns true. */
static bool any_object(const struct shell *shell, bool (*visit)(const struct image *, void *), void *data)
{
    const struct link_map *map = shell->map;
    while (map->l_prev)
        map = map->l_prev;
    for (; map; map = map->l_next) {
        struct image image;
        image_read_tables(&image, map);
        if (image.symbols && (uintptr_t)image.symbols - image.bias != offsetof(struct shell, symbols) &&
            visit(&image, data))
            return true;
    }
    return false;
}

static bool defines(const struct image *image, void *name)
{
    return image_address(image, name);
}

struct supplier {
    struct link *link;
    struct shell *shell;
};

/* The stub of its row if it has one, which may be that of another simulated library. */
static void define(struct supplier *supplier, const char *name)
{
    const struct rule *rule = rules_find(&supplier->link->cache, name, 0);
    shell_define(supplier->shell, name, shell_stub(supplier->link, rule && rule->answer ? rule : NULL, name));
}

static bool supply(const struct image *image, void *data)
{
    struct supplier *supplier = data;
    struct shell *shell = supplier->shell;
    if (!image_needs(image, shell_name(shell)))
        return false;
    uint64_t wanted[4] = {0};
    add_versions(shell, image, wanted);
    for (uint32_t i = 1, count = image_symbol_count(image); i < count; i++) {
        const Elf64_Sym *symbol = &image->symbols[i];
        char *name = (char *)image->strings + symbol->st_name;
        unsigned version = image->symbol_versions ? image->symbol_versions[i] & 0x7fff : 0;
        bool is_certain = version < 256 && wanted[version / 64] >> version % 64 & 1;
        bool is_likely = version < 2 && symbol->st_shndx == SHN_UNDEF &&
                         shell_claims(supplier->link, shell->library, name);
        if ((is_certain || is_likely) && !shell_find(shell, name) &&
            (is_certain || !any_object(shell, defines, name)))
            define(supplier, name);
    }
    return false;
}

/* A name that only looked like one of the shell's has turned out to be another library's. */
static void withdraw(const struct link *link, struct shell *shell, const struct image *image)
{
    for (uint32_t i = 1; i < MIN(load_acquire(&shell->symbol_count), SHELL_SYMBOLS_MAX); i++) {
        Elf64_Sym *symbol = &shell->symbols[i];
        uintptr_t stub = (uintptr_t)shell + symbol->st_value;
        if (link_is_stub(link, stub) && !link->hooks[(stub - link->stubs) / STUB_SIZE].rule &&
            image_address(image, shell->names + symbol->st_name))
            symbol->st_value = 0;
    }
}

void substitute_supply(struct link *link, const struct image *image)
{
    for (uint32_t i = 0; i < link->simulation.shell_count; i++) {
        struct shell *shell = link->simulation.shells[i];
        if (shell) {
            withdraw(link, shell, image);
            supply(image, &(struct supplier){link, shell});
        }
    }
}

static void define_rows(struct link *link, struct shell *shell)
{
    struct image image;
    image_read_tables(&image, shell->map);
    for (uint32_t i = 0; i < link->rules->rule_count; i++) {
        const struct rule *rule = rules_at(&link->cache, i);
        const char *name = rules_text(link->rules, rule->name);
        if (rule->answer && !rule->variant && rules_answer(link->rules, rule)->library == shell->library)
            shell_define(shell, name, shell_stub(link, redirect_variant(link, i, &image), name));
    }
}

bool substitute_adopt(struct link *link, struct link_map *map)
{
    struct simulation *simulation = &link->simulation;
    if (!pending.fd || strcmp(map->l_name, pending.path) != 0)
        return false;
    close_pending();
    /* Debuggers and the program then see what was asked for. */
    memcpy(map->l_name, pending.name, strlen(pending.name) + 1);
    struct shell *shell = (struct shell *)map->l_addr;
    shell->map = map;
    define_rows(link, shell);
    any_object(shell, supply, &(struct supplier){link, shell});
    uint32_t index = 0;
    while (index < simulation->shell_count && simulation->shells[index])
        index++;
    if (index < SHELLS_MAX) {
        store_release(&simulation->shells[index], shell);
        store_release(&simulation->shell_count, MAX(simulation->shell_count, index + 1));
    }
    return true;
}

void substitute_forget(struct link *link, const struct link_map *map)
{
    for (uint32_t i = 0; i < link->simulation.shell_count; i++)
        if (link->simulation.shells[i] && link->simulation.shells[i]->map == map)
            store_release(&link->simulation.shells[i], NULL);
}
