#include "base/table.h"

#include "base/compiler.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 16 };

SLOW_PATH bool caulki_table_reserve(struct table *table, size_t more)
{
    size_t needed = 2 * (table->count + more);
    if (needed <= table->capacity)
        return true;
    struct table grown = {.capacity = FIRST_CAPACITY};
    while (grown.capacity < needed)
        grown.capacity *= 2;
    grown.cells = calloc(grown.capacity, sizeof *grown.cells);
    if (!grown.cells)
        return false;
    for (size_t i = 0; i < table->capacity; i++)
        if (table->cells[i].item)
            caulki_table_insert(&grown, table->cells[i].hash, table->cells[i].item);
    free(table->cells);
    *table = grown;
    return true;
}

void caulki_table_insert(struct table *table, uint64_t hash, void *item)
{
    size_t mask = table->capacity - 1;
    size_t at = hash & mask;
    while (table->cells[at].item)
        at = (at + 1) & mask;
    table->cells[at] = (struct table_cell){hash, item};
    table->count++;
}

SLOW_PATH void caulki_table_remove(struct table *table, uint64_t hash, const void *item)
{
    struct table_cell *cells = table->cells;
    size_t mask = table->capacity - 1;
    size_t hole = hash & mask;
    while (cells[hole].item != item)
        hole = (hole + 1) & mask;
    /* A search stops at a free cell, so items that were pushed past this one move back. */
    for (size_t at = (hole + 1) & mask; cells[at].item; at = (at + 1) & mask) {
        if (((at - cells[at].hash) & mask) >= ((at - hole) & mask)) {
            cells[hole] = cells[at];
            hole = at;
        }
    }
    cells[hole].item = NULL;
    table->count--;
}

void caulki_table_free(struct table *table)
{
    free(table->cells);
    *table = (struct table){0};
}

uint64_t caulki_hash_bytes(const void *bytes, size_t size)
{
    const unsigned char *at = bytes;
    uint64_t hash = hash_word(size);
    uint64_t word;
    for (; size >= sizeof word; size -= sizeof word, at += sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = hash_word(hash ^ word);
    }
    for (word = 0; size; size--)
        word = word << 8 | *at++;
    return hash_word(hash ^ word);
}
