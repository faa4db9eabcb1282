/* A made-up API whose calls fill every register that AArch64 passes arguments and results in. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

typedef void *token_t;
typedef double vector_t __attribute__((vector_size(16)));

struct large {
    long words[5];
};

struct pair {
    long first, second;
};

struct quad {
    double a, b, c, d;
};

struct large large_result(long seed, token_t *made);
struct pair pair_result(long first, long second, token_t *made);
struct quad four_doubles(double a, double b, double c, double d, token_t *made);
vector_t eight_vectors(vector_t a, vector_t b, vector_t c, vector_t d, vector_t e, vector_t f, vector_t g,
                       vector_t h, token_t *made);
long many_words(long a, long b, long c, long d, long e, long f, long g, long h, long i, long size,
                token_t *made);
unsigned long chosen_at_load(token_t *made); /* Returns a digest of what its resolver was told. */
void calls_back(void (*callback)(void));
void *find_function(const char *name); /* Gives a twin of large_result, under any name. */

#ifdef __cplusplus
}
#endif
