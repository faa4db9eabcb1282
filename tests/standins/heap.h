/* Addresses for a stand-in's handles. Like the real libraries, it hands out at once the one freed last. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { HEAP_CELLS = 8192, NO_HOME = -1 };

struct cell {
    int kind;  /* 0 while it is free */
    long home; /* the device or context whose end takes it along, or NO_HOME */
    struct cell *next_free;
    void *members[8];
    size_t member_count;
};

static struct cell heap[HEAP_CELLS];
static struct cell *free_cells;
static size_t cells_used;

static inline void *heap_take(int kind, long home)
{
    struct cell *cell = free_cells ? free_cells : cells_used < HEAP_CELLS ? &heap[cells_used++] : NULL;
    if (cell) {
        free_cells = cell->next_free;
        *cell = (struct cell){.kind = kind, .home = home};
    }
    return cell;
}

static inline bool heap_holds(const void *handle, int kind)
{
    const struct cell *cell = handle;
    return cell >= heap && cell < heap + cells_used && cell->kind == kind;
}

/* Returns false, and does nothing, unless it is a live handle of this kind. */
static inline bool heap_give(const void *handle, int kind)
{
    struct cell *cell = (struct cell *)handle;
    if (!heap_holds(cell, kind))
        return false;
    *cell = (struct cell){.next_free = free_cells};
    free_cells = cell;
    return true;
}

static inline void heap_end_home(long home)
{
    for (size_t i = cells_used; i-- > 0;)
        if (heap[i].kind && heap[i].home == home)
            heap_give(&heap[i], heap[i].kind);
}
