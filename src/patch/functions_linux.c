#include "patch/functions.h"

#include <gelf.h>

static Elf_Data *find_symbols(Elf *elf, GElf_Shdr *header)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type == SHT_SYMTAB)
            return elf_getdata(section, NULL);
    return NULL;
}

bool functions_each(Elf *elf, void (*visit)(void *data, struct function function), void *data)
{
    GElf_Shdr table;
    GElf_Shdr section;
    GElf_Sym symbol;
    size_t file_size;
    const uint8_t *file = (const uint8_t *)elf_rawfile(elf, &file_size);
    Elf_Data *symbols = file ? find_symbols(elf, &table) : NULL;
    for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !symbol.st_size ||
            !gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &section) || section.sh_type != SHT_PROGBITS)
            continue;
        uint64_t offset = section.sh_offset + symbol.st_value - section.sh_addr;
        const char *name = elf_strptr(elf, table.sh_link, symbol.st_name);
        if (name && offset < file_size && symbol.st_size <= file_size - offset)
            visit(data, (struct function){name,
                                          {file + offset, symbol.st_value, symbol.st_size},
                                          .is_local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL});
    }
    return symbols != NULL;
}

static void add(void *functions, struct function function)
{
    *vec_add((function_list *)functions) = function;
}

static int by_address(const void *a, const void *b)
{
    return ORDER(((const struct function *)a)->code.address, ((const struct function *)b)->code.address);
}

function_list functions_read(Elf *elf)
{
    function_list functions = {0};
    functions_each(elf, add, &functions);
    vec_sort(&functions, by_address);
    return functions;
}

void functions_free(function_list *functions)
{
    vec_each (function, functions)
        free(function->branches.targets.items);
    free(functions->items);
}

struct function *functions_find(const function_list *functions, uint64_t address)
{
    size_t low = 0;
    for (size_t high = functions->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (functions->items[middle].code.address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    struct function *found = low ? &functions->items[low - 1] : NULL;
    return found && address - found->code.address < found->code.size ? found : NULL;
}

const struct branches *function_branches(struct function *function)
{
    if (!function->is_decoded)
        function->branches = decoder_branches(function->code);
    function->is_decoded = true;
    return &function->branches;
}

bool functions_mark_reach(const function_list *functions, struct function *start, unsigned mark)
{
    VEC(struct function *) waiting = {0};
    bool leaves = false;
    start->mark = mark;
    *vec_add(&waiting) = start;
    while (waiting.count) {
        const struct branches *branches = function_branches(waiting.items[--waiting.count]);
        leaves |= branches->has_indirect_call;
        vec_each (target, &branches->targets) {
            struct function *callee = functions_find(functions, *target);
            leaves |= !callee;
            if (callee && callee->mark != mark) {
                callee->mark = mark;
                *vec_add(&waiting) = callee;
            }
        }
    }
    free(waiting.items);
    return leaves;
}
