/*
 * The runtime of ../fortran-descriptors on an allocator. Freeing a descriptor that died in a reset is safe,
 * so it no longer has to ignore errors, and a double free is caught.
 */
#include <caulk/caulk.h>
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

static struct caulk_allocator *allocator;

static void check(int error)
{
    if (error) {
        fprintf(stderr, "descriptor: %s\n", caulk_error_message());
        exit(1);
    }
}

/* NOLINTBEGIN(bugprone-reserved-identifier): these are the runtime's names */

void *_FortranACUFAllocDescriptor(void)
{
    if (!allocator)
        check(caulk_allocator_create_cuda(NULL, &allocator));
    struct caulk_block block;
    check(caulk_allocate(
        allocator, CAULK_REQUEST(.size = 48, .memory = CAULK_MEMORY_MANAGED, .purpose = "array descriptor"),
        &block));
    return block.address;
}

void _FortranACUFFreeDescriptor(void *descriptor)
{
    check(caulk_free_address(allocator, 0, descriptor));
}

/* The allocator need not be told. */
void _FortranACUFDeviceReset(void)
{
    (void)cudaDeviceReset();
}

/* NOLINTEND(bugprone-reserved-identifier) */
