#include "registers.h"

#include <stdlib.h>
#include <sys/ifunc.h>

static struct large make_large(long seed, token_t *made)
{
    *made = malloc(1);
    return (struct large){{seed, seed * 3, seed * 5, seed * 7, seed * 11}};
}

struct large large_result(long seed, token_t *made)
{
    return make_large(seed, made);
}

struct pair pair_result(long first, long second, token_t *made)
{
    *made = malloc(1);
    return (struct pair){first + second, first - second};
}

struct quad four_doubles(double a, double b, double c, double d, token_t *made)
{
    *made = malloc(1);
    return (struct quad){d / 3, c / 5, b / 7, a / 11};
}

vector_t eight_vectors(vector_t a, vector_t b, vector_t c, vector_t d, vector_t e, vector_t f, vector_t g,
                       vector_t h, token_t *made)
{
    *made = malloc(1);
    return a + 3 * (b + 3 * (c + 3 * (d + 3 * (e + 3 * (f + 3 * (g + 3 * h))))));
}

long many_words(long a, long b, long c, long d, long e, long f, long g, long h, long i, long size,
                token_t *made)
{
    *made = malloc(1);
    return a + 7 * (b + 7 * (c + 7 * (d + 7 * (e + 7 * (f + 7 * (g + 7 * (h + 7 * (i + 7 * size))))))));
}

static unsigned long digest;

static unsigned long give_digest(token_t *made)
{
    *made = malloc(1);
    return digest;
}

__attribute__((used)) static void *choose(unsigned long capabilities, const __ifunc_arg_t *more)
{
    digest = capabilities + more->_hwcap * 3 + more->_hwcap2 * 5;
    return (void *)give_digest;
}

unsigned long chosen_at_load(token_t *made) __attribute__((ifunc("choose")));

void calls_back(void (*callback)(void))
{
    callback();
    __asm__ volatile("");
}

void *find_function(const char *name)
{
    (void)name;
    return (void *)make_large;
}
