/* Blocks, keys and a scope, on the host back end so that it runs anywhere. */
#include <caulk/caulk.h>
#include <stdio.h>
#include <string.h>

/* A scope's first CAULK_SCOPE_INLINE handles need no heap, so owning these cannot fail. */
static int run_layer(struct caulk_allocator *allocator)
{
    CAULK_SCOPE(scope);
    struct caulk_block weights, scratch;
    int error =
        caulk_acquire(allocator, "layer 0", CAULK_REQUEST(.size = 1 << 20, .purpose = "weights"), &weights);
    if (error)
        return error;
    caulk_scope_own(&scope, weights.id, caulk_destroy_block, allocator);

    error = caulk_allocate(allocator, CAULK_REQUEST(.size = 4096, .purpose = "scratch"), &scratch);
    if (error)
        return error; /* the scope releases the weights */
    caulk_scope_own(&scope, scratch.id, caulk_destroy_block, allocator);

    memset(scratch.address, 0, scratch.size);
    return 0;
}

int main(void)
{
    struct caulk_allocator *allocator = NULL;
    struct caulk_stats stats = {.struct_size = sizeof stats};
    int error = caulk_allocator_create_host(NULL, &allocator);
    for (int i = 0; !error && i < 1000; i++)
        error = run_layer(allocator);
    if (error || (error = caulk_get_stats(allocator, 0, &stats)))
        fprintf(stderr, "%s\n", caulk_error_message());
    else
        printf("1000 layers took %d allocation from the back end\n", (int)stats.backend_allocations);
    return caulk_allocator_destroy(allocator) || error;
}
