/* One ELF file with its symbols and debug information, as the files of this folder share it. */
#pragma once

#include "symbols/symbols.h"

#include <elfutils/libdwfl.h>

/* The addresses from `start` up to `end` belong to item `index` of some array. */
struct span {
    uint64_t start, end;
    size_t index;
};

typedef VEC(struct span) span_list;

struct unit {
    Dwarf_Die die;      /* has the line table */
    Dwarf_Die contents; /* the same, unless the debug information is split */
    bool indexed;
    VEC(Dwarf_Die) functions;
    span_list spans;
};

struct binary {
    char *path;
    struct rec_module identity;
    char build_id[2 * sizeof(((struct rec_module *)0)->build_id) + 1];
    const text_list *folders;
    enum binary_state state;
    Dwfl *dwfl;
    Dwfl_Module *module;
    uint64_t dwarf_bias; /* the file's addresses less the debug information's */

    VEC(const char *) symbol_names;
    span_list symbol_spans;
    VEC(struct unit) units;
    span_list unit_spans;

    VEC(place_list *) answers;
    struct map answers_by_question;
};

/* Finds and verifies the file, and indexes it. */
void binary_load(struct binary *binary);
void binary_unload(struct binary *binary);

/* Opens the file that ran, or a copy, and sets `*path` for the caller to free. Else sets `state`. */
int binary_locate(struct binary *binary, char **path);

void spans_sort(span_list *spans);
const struct span *spans_find(const span_list *spans, uint64_t address);

/* Adds a span for each address range of `die`. */
void spans_add_ranges(span_list *spans, const struct binary *binary, Dwarf_Die *die, size_t index);

/* The symbol that contains `address`, never merely the nearest. */
const char *binary_symbol(const struct binary *binary, uint64_t address);

/* The function that contains `address`, not counting inlined ones. */
bool binary_function(struct binary *binary, uint64_t address, Dwarf_Die *function);

/* Appends the places of `address`. */
void places_append(struct binary *binary, uint64_t address, place_list *places);

/* Appends the places of the tail calls between the call at `address` and `callee`. */
void tail_calls_append(struct binary *binary, uint64_t address, const char *callee, place_list *places);

/* A function's symbol if the debug information has one, else its plain name. May be NULL. */
const char *die_symbol(Dwarf_Die *function);
