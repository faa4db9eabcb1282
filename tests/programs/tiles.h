/* A library with the shapes that a file can get wrong, and with tables of functions. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct tile *tile_t;
typedef enum { TILE_FAILED, TILE_OK } tile_result;

struct tile_place {
    float x, y;
    long layer;
};

struct tile_recipe {
    long flags;
    uint64_t bytes;
};

typedef struct {
    long version;
    int (*make)(tile_t *);
    void (*destroy)(tile_t);
} tile_functions;

int tile_create(uint32_t bytes, tile_t *out);
bool tile_load(const char *name, tile_t *out);
tile_result tile_import(const struct tile_recipe *recipe, tile_t *out);
void tile_draw(tile_t tile, struct tile_place place, double opacity);
void tile_destroy(tile_t tile);
const tile_functions *tile_api(void);
void tile_get_functions(tile_functions *functions);
