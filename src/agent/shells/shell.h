/*
 * A library that stands in for a simulated one: an ELF image with no code, whose symbols lead to stubs.
 *
 * Nobody knows all the names and versions that a program will ask of a vendor's library. So a shell starts
 * empty, and gains each before the dynamic linker looks for it. That takes no lock.
 */
#pragma once

#include "agent/hooks/link.h"
#include "formats/answers.h"

#include <link.h>

enum {
    SHELL_SYMBOLS_MAX = 16384,
    SHELL_BUCKETS = 1021,
    SHELL_VERSIONS_MAX = 128,
    SHELL_NAMES_SIZE = 1 << 19
};

/* Both the file and its image in memory. */
struct shell {
    Elf64_Ehdr header;
    Elf64_Phdr segments[3];
    Elf64_Dyn dynamic[12];

    const struct link_map *map;
    uint16_t library; /* 1 + its index */
    uint32_t symbol_count, version_count, names_size;
    struct shell_version {
        Elf64_Verdef definition;
        Elf64_Verdaux name;
    } versions[SHELL_VERSIONS_MAX];
    struct {
        uint32_t bucket_count, chain_count;
        uint32_t buckets[SHELL_BUCKETS], chains[SHELL_SYMBOLS_MAX];
    } hash;
    char names[SHELL_NAMES_SIZE]; /* its own follows the empty one */
    Elf64_Sym symbols[SHELL_SYMBOLS_MAX];
    Elf64_Half symbol_versions[SHELL_SYMBOLS_MAX]; /* all 0, which satisfies any version */
};

static inline const char *shell_name(const struct shell *shell)
{
    return shell->names + 1;
}

/* `shell` is all zeroes. */
void shell_lay_out(struct shell *shell, const char *name, uint16_t library, uintptr_t page_size);

/* NULL if it does not define the name. */
Elf64_Sym *shell_find(struct shell *shell, const char *name);

void shell_define(struct shell *shell, const char *name, uintptr_t address);

/* Only the dynamic linker's notifications call this, so never two at once. */
void shell_add_version(struct shell *shell, const char *name, uint32_t hash);

/* Whether a function of that name is taken to be the library's, though it has no row. */
bool shell_claims(const struct link *link, uint16_t library, const char *name);

/* The stub of a simulated function, whose rule may be NULL, or 0 if no hook is left. */
uintptr_t shell_stub(struct link *link, const struct rule *rule, const char *name);
