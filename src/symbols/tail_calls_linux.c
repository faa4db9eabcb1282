/*
 * Recovers frames that tail calls have removed, from the call sites in the debug information.
 *
 * An optimised `return clCreateBuffer(...)` is a jump, so the stack alone never shows that line.
 */
#include "symbols/binary_linux.h"
#include "symbols/demangle.h"

#include <dwarf.h>
#include <string.h>

enum { CHAIN_MAX = 4, SITES_MAX = 16, NESTING_MAX = 128 };

struct call_site {
    uint64_t address; /* inside the instruction */
    bool is_tail;
    bool is_direct;
    Dwarf_Die target;
};

typedef VEC(struct call_site) call_site_list;

static bool read_address(Dwarf_Die *die, unsigned name, Dwarf_Addr *address)
{
    Dwarf_Attribute attribute;
    return dwarf_formaddr(dwarf_attr(die, name, &attribute), address) == 0;
}

static void add_call_site(const struct binary *binary, Dwarf_Die *die, call_site_list *sites)
{
    Dwarf_Addr address;
    Dwarf_Attribute attribute;
    if (read_address(die, DW_AT_call_return_pc, &address) || read_address(die, DW_AT_low_pc, &address))
        address--;
    else if (!read_address(die, DW_AT_call_pc, &address))
        return;
    struct call_site *site = vec_add(sites);
    site->address = address + binary->contents->dwarf_bias;
    site->is_tail = dwarf_hasattr(die, DW_AT_call_tail_call) || dwarf_hasattr(die, DW_AT_GNU_tail_call);
    site->is_direct = (dwarf_attr(die, DW_AT_call_origin, &attribute) ||
                       dwarf_attr(die, DW_AT_abstract_origin, &attribute)) &&
                      dwarf_formref_die(&attribute, &site->target) &&
                      dwarf_tag(&site->target) == DW_TAG_subprogram;
}

static void list_call_sites(const struct binary *binary, Dwarf_Die *scope, call_site_list *sites, int depth)
{
    Dwarf_Die die;
    if (depth == NESTING_MAX || dwarf_child(scope, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
            add_call_site(binary, &die, sites);
        else if (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block)
            list_call_sites(binary, &die, sites, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static bool is_named(Dwarf_Die *function, const char *name)
{
    const char *symbol = die_symbol(function);
    if (!symbol)
        return false;
    char *own = demangle(symbol);
    /* Without a linkage name, a C++ function has only the last part of its name here. */
    size_t extra = strlen(name) - MIN(strlen(own), strlen(name));
    bool same = strcmp(name + extra, own) == 0 && (!extra || name[extra - 1] == ':');
    free(own);
    return same;
}

/* A call site may name only a declaration, with the code in another unit or in a clone. */
static bool find_definition(struct binary *binary, Dwarf_Die *function, Dwarf_Die *definition)
{
    *definition = *function;
    if (dwarf_hasattr(function, DW_AT_low_pc) || dwarf_hasattr(function, DW_AT_ranges))
        return true;
    const char *symbol = die_symbol(function);
    size_t length = symbol ? strlen(symbol) : 0;
    const struct span *found = NULL;
    vec_each (span, &binary->contents->symbol_spans) {
        const char *name = binary->contents->symbol_names.items[span->index];
        if (!length || strncmp(name, symbol, length) != 0 || (name[length] && name[length] != '.') ||
            strstr(name, ".cold"))
            continue;
        if (found && found->start != span->start)
            return false;
        found = span;
    }
    return found && binary_function(binary, found->start, definition);
}

struct search {
    struct binary *binary;
    const char *callee;
    uint64_t path[CHAIN_MAX];
    uint64_t found[CHAIN_MAX];
    size_t found_length;
    unsigned ways;          /* that certainly lead to the callee */
    unsigned indirect_ways; /* that may */
};

static void keep_path(struct search *search, size_t length)
{
    memcpy(search->found, search->path, sizeof search->found);
    search->found_length = length;
}

static void follow(struct search *search, Dwarf_Die *function, size_t depth)
{
    Dwarf_Die definition;
    if (depth == CHAIN_MAX || !find_definition(search->binary, function, &definition))
        return;
    call_site_list sites = {0};
    list_call_sites(search->binary, &definition, &sites, 0);
    size_t followed = 0;
    vec_each (site, &sites) {
        if (!site->is_tail)
            continue;
        search->path[depth] = site->address;
        if (++followed > SITES_MAX) {
            search->ways += 2;
        } else if (!site->is_direct) {
            if (!search->indirect_ways++ && !search->ways)
                keep_path(search, depth + 1);
        } else if (is_named(&site->target, search->callee)) {
            search->ways++;
            keep_path(search, depth + 1);
        } else {
            follow(search, &site->target, depth + 1);
        }
    }
    free(sites.items);
}

void tail_calls_append(struct binary *binary, uint64_t address, const char *callee, place_list *places)
{
    Dwarf_Die caller;
    if (!binary_function(binary, address, &caller))
        return;
    struct search search = {.binary = binary, .callee = callee};
    call_site_list sites = {0};
    list_call_sites(binary, &caller, &sites, 0);
    vec_each (site, &sites)
        if (site->address == address && site->is_direct && !is_named(&site->target, callee))
            follow(&search, &site->target, 0);
    free(sites.items);
    if (search.ways + search.indirect_ways == 1)
        while (search.found_length)
            places_append(binary, search.found[--search.found_length], places);
}
