#include "symbols/jit_dump.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAGIC = 0x4a695444, CODE_LOAD = 0, DEBUG_INFO = 2 };

/* Offsets within records, which are not aligned. */
enum {
    RECORD_HEADER = 16,
    LOAD_ADDRESS = 32,
    LOAD_SIZE = 40,
    LOAD_NAME = 56,
    DEBUG_ENTRIES = 32,
    ENTRY_FILE = 16
};

/* LLVM adds this to the addresses of lines, for the header of the file that perf makes of each function. */
enum { ELF_HEADER_SIZE = 0x40 };

struct bytes {
    const char *start;
    size_t size;
};

struct function {
    struct bytes load, lines;
};

struct jit_dump {
    VEC(struct bytes) files;
    VEC(struct function) functions;
};

/* 0 past the end. */
static uint64_t number_at(struct bytes bytes, size_t offset, size_t size)
{
    uint64_t number = 0;
    if (offset + size <= bytes.size)
        memcpy(&number, bytes.start + offset, size);
    return number;
}

static const char *text_at(struct bytes bytes, size_t offset)
{
    return offset < bytes.size && memchr(bytes.start + offset, 0, bytes.size - offset) ? bytes.start + offset
                                                                                       : NULL;
}

/* A function's lines come just before its code. */
static void index_file(struct jit_dump *dump, struct bytes file)
{
    struct bytes lines = {0};
    for (size_t at = number_at(file, 8, 4), size;
         (size = number_at(file, at + 4, 4)) >= RECORD_HEADER && size <= file.size - at; at += size) {
        struct bytes record = {file.start + at, size};
        uint64_t kind = number_at(record, 0, 4);
        if (kind == CODE_LOAD && text_at(record, LOAD_NAME))
            *vec_add(&dump->functions) = (struct function){record, lines};
        lines = kind == DEBUG_INFO ? record : (struct bytes){0};
    }
}

static void add_file(struct jit_dump *dump, const char *path)
{
    struct stat status;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return;
    size_t size = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    struct bytes file = {mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0), size};
    close(fd);
    if (file.start == MAP_FAILED)
        return;
    *vec_add(&dump->files) = file;
    if (number_at(file, 0, 4) == MAGIC)
        index_file(dump, file);
}

struct jit_dump *jit_dump_read(const char *folder, int pid)
{
    struct jit_dump *dump = allocate(1, sizeof *dump);
    char *parent = format("%s/.debug/jit", folder);
    DIR *listing = opendir(parent);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        char *path = format("%s/%s/jit-%d.dump", parent, entry->d_name, pid);
        add_file(dump, path);
        free(path);
    }
    if (listing)
        closedir(listing);
    free(parent);
    return dump;
}

void jit_dump_free(struct jit_dump *dump)
{
    vec_each (file, &dump->files)
        munmap((void *)file->start, file->size);
    free(dump->files.items);
    free(dump->functions.items);
    free(dump);
}

static void find_line(struct bytes lines, uint64_t start, uint64_t address, struct place *place)
{
    uint64_t bias = number_at(lines, DEBUG_ENTRIES, 8) >= start + ELF_HEADER_SIZE ? ELF_HEADER_SIZE : 0;
    const char *file = NULL;
    const char *name;
    for (size_t at = DEBUG_ENTRIES;
         (name = text_at(lines, at + ENTRY_FILE)) && number_at(lines, at, 8) - bias <= address;
         at += ENTRY_FILE + strlen(name) + 1) {
        file = strcmp(name, "\xff") == 0 ? file : name;
        place->line = (int)(number_at(lines, at + 8, 4) & INT32_MAX);
    }
    place->file = file ? copy_text(file) : NULL;
}

/* Julia's "julia_step!_1234" is "step!". */
static char *plain_name(const char *symbol)
{
    static const char *const prefixes[] = {"julia_", "japi1_", "japi3_"};
    const char *end = strrchr(symbol, '_');
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        const char *start = symbol + strlen(prefixes[i]);
        if (strncmp(symbol, prefixes[i], strlen(prefixes[i])) == 0 && end > start)
            return copy_text_part(start, (size_t)(end - start));
    }
    return copy_text(symbol);
}

bool jit_dump_place(const struct jit_dump *dump, uint64_t address, struct place *place)
{
    for (size_t i = dump->functions.count; i-- > 0;) {
        const struct function *function = &dump->functions.items[i];
        uint64_t start = number_at(function->load, LOAD_ADDRESS, 8);
        if (address - start < number_at(function->load, LOAD_SIZE, 8)) {
            place->function = plain_name(text_at(function->load, LOAD_NAME));
            find_line(function->lines, start, address, place);
            return true;
        }
    }
    return false;
}
