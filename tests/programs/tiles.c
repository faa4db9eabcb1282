/* The library of tiles.h with -DLIBRARY, its user with -DUSER, or both in one file. */
#include "tiles.h"

#include "scenario.h"

#ifdef LIBRARY
static NOINLINE tile_t tile_take(void)
{
    return calloc(1, 1);
}

static NOINLINE void tile_give(tile_t tile)
{
    __asm__ volatile("" ::: "memory");
    free(tile);
}

static int tile_make(tile_t *out)
{
    return !(*out = tile_take());
}

int tile_create(uint32_t bytes, tile_t *out)
{
    return bytes ? tile_make(out) : 1;
}

/* A failure leaves rubbish. */
bool tile_load(const char *name, tile_t *out)
{
    static char rubbish[64];
    static size_t failures;
    *out = *name ? tile_take() : (tile_t)&rubbish[failures++ % sizeof rubbish];
    return *name;
}

tile_result tile_import(const struct tile_recipe *recipe, tile_t *out)
{
    return tile_load(recipe->bytes ? "x" : "", out) ? TILE_OK : TILE_FAILED;
}

void tile_draw(tile_t tile, struct tile_place place, double opacity)
{
    CHECK(tile && place.layer == 3 && opacity == 0.5);
}

void tile_destroy(tile_t tile)
{
    if (tile)
        tile_give(tile);
}

const tile_functions *tile_api(void)
{
    static const tile_functions functions = {7, tile_make, tile_give};
    return &functions;
}

void tile_get_functions(tile_functions *functions)
{
    *functions = (tile_functions){7, tile_make, tile_give};
}
#endif

#ifdef USER
enum { ROUNDS = 30 };

static void use(tile_t tile, void (*destroy)(tile_t))
{
    tile_draw(tile, (struct tile_place){1, 2, 3}, 0.5);
    if (fixed && destroy)
        destroy(tile);
    else if (fixed)
        tile_destroy(tile);
}

/* The upper half of the size's register is not the size's. */
static void narrow(void)
{
    int (*volatile create)(uint64_t, tile_t *) = (int (*)(uint64_t, tile_t *))(void *)tile_create;
    for (int i = 0; i < ROUNDS; i++) {
        tile_t tile;
        CHECK(!create(1ULL << 32 | 1000, &tile)); /* @narrow */
        use(tile, NULL);
    }
}

static void failures(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        tile_t tile;
        CHECK(!tile_load("", &tile) && tile_import(&(struct tile_recipe){0}, &tile) == TILE_FAILED);
        CHECK(tile_load("x", &tile)); /* @failures */
        use(tile, NULL);
    }
}

static void use_table(const tile_functions *functions)
{
    for (int i = 0; i < ROUNDS; i++) {
        tile_t tile;
        CHECK(functions->version == 7 && !functions->make(&tile)); /* @returned */ /* @filled */
        use(tile, functions->destroy);
    }
}

static void returned(void)
{
    const tile_functions *first = tile_api();
    CHECK(first == tile_api());
    use_table(first);
}

static void filled(void)
{
    tile_functions functions;
    tile_get_functions(&functions);
    use_table(&functions);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        {"narrow", narrow}, {"failures", failures}, {"returned", returned}, {"filled", filled}, {NULL, NULL}};
    choose_scenario(scenarios, count, arguments)->run();
    return 0;
}
#endif
