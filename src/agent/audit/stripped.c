#include "agent/audit/stripped.h"

#include "bare/compiler.h"
#include "bare/text.h"

#include <string.h>

enum { CALL_SIZE = 5, LEA_SIZE = 7 };

/* The search table that linkers write for the unwinder, whose rows are sorted by address. */
struct unwind_index {
    uint8_t format[4];
    int32_t frames;
    uint32_t count;
    struct {
        int32_t function, frame;
    } rows[];
};

struct function {
    uint64_t address, size;
    uint64_t first_callee;
    const char *name; /* NULL unless it mentions exactly one, and only after that call */
};

/* NULL unless a text lies there. */
static const char *text_at(const struct section *constants, uint64_t address)
{
    uint64_t offset = address - constants->address;
    for (uint64_t end = offset; end < constants->size; end++)
        if (!constants->bytes[end])
            return constants->bytes + offset;
    return NULL;
}

static bool mentions(const struct section *constants, const char *text)
{
    size_t size = strlen(text) + 1;
    for (uint64_t i = 0; i + size <= constants->size; i++)
        if (constants->bytes[i] == *text && memcmp(constants->bytes + i, text, size) == 0)
            return true;
    return false;
}

static const struct unwind_index *read_index(const struct section *section)
{
    static const uint8_t usual[] = {1, 0x1b, 0x03, 0x3b}; /* version 1, with the fields of 32 bits above */
    const struct unwind_index *index = (const struct unwind_index *)section->bytes;
    return section->size >= sizeof *index && memcmp(index->format, usual, sizeof usual) == 0 &&
                   index->count <= (section->size - sizeof *index) / sizeof *index->rows
               ? index
               : NULL;
}

static uint64_t start_of(const struct stripped *module, const struct unwind_index *index, uint32_t row)
{
    return module->unwind_index.address + (uint64_t)index->rows[row].function;
}

static bool starts_function(const struct stripped *module, const struct unwind_index *index, uint64_t address)
{
    uint32_t low = 0;
    for (uint32_t high = index->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (start_of(module, index, middle) < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < index->count && start_of(module, index, low) == address;
}

/* Where an instruction points that ends at `end` with a 32-bit distance. */
static uint64_t target_of(const struct section *code, uint64_t end)
{
    int32_t distance;
    memcpy(&distance, code->bytes + (end - code->address) - sizeof distance, sizeof distance);
    return end + (uint64_t)distance;
}

/* It tries every byte. One in mid-instruction is harmless unless it points just at a function or a name. */
static struct function read_function(const struct stripped *module, const struct unwind_index *index,
                                     uint32_t row, const char *pattern)
{
    const struct section *code = &module->code;
    uint64_t start = start_of(module, index, row);
    uint64_t end = MIN(row + 1 < index->count ? start_of(module, index, row + 1) : UINT64_MAX,
                       code->address + code->size);
    struct function function = {.address = start, .size = end - start};
    for (uint64_t at = start; start >= code->address && at + LEA_SIZE <= end; at++) {
        const uint8_t *bytes = (const uint8_t *)code->bytes + (at - code->address);
        if (bytes[0] == 0xe8 && !function.first_callee &&
            starts_function(module, index, target_of(code, at + CALL_SIZE)))
            function.first_callee = target_of(code, at + CALL_SIZE);
        /* lea distance(%rip), any register */
        const char *text = (bytes[0] & 0xfb) == 0x48 && bytes[1] == 0x8d && (bytes[2] & 0xc7) == 0x05
                               ? text_at(&module->constants, target_of(code, at + LEA_SIZE))
                               : NULL;
        if (!text || !text_fits(text, pattern))
            continue;
        if (!function.first_callee || (function.name && function.name != text))
            return (struct function){0};
        function.name = text;
    }
    return function;
}

size_t stripped_functions(const struct stripped *module, const char *sign, const char *pattern,
                          Elf64_Sym *symbols, size_t room)
{
    const struct unwind_index *index = read_index(&module->unwind_index);
    if (!index || !mentions(&module->constants, sign))
        return 0;
    uint64_t private_function = 0;
    for (uint32_t row = 0; row < index->count; row++) {
        struct function function = read_function(module, index, row, pattern);
        if (!function.name || strcmp(function.name, sign) != 0)
            continue;
        /* With two, nothing tells which is the runtime's. */
        if (private_function)
            return 0;
        private_function = function.first_callee;
    }
    size_t count = 0;
    for (uint32_t row = 0; private_function && row < index->count && count < room; row++) {
        struct function function = read_function(module, index, row, pattern);
        if (function.name && function.first_callee == private_function)
            symbols[count++] = (Elf64_Sym){.st_name = (uint32_t)(function.name - module->constants.bytes),
                                           .st_info = ELF64_ST_INFO(STB_LOCAL, STT_FUNC),
                                           .st_shndx = SHN_ABS,
                                           .st_value = function.address,
                                           .st_size = function.size};
    }
    return count;
}
