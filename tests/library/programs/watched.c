/* What the checker should make of the allocator's blocks, and of another pool's. */
#include "common.h"
#include "pocl.h"

static void unnamed(void)
{
    const struct caulk_request *request =
        CAULK_REQUEST(.size = 1000, .memory = CAULK_MEMORY_PINNED, .purpose = "staging");
    for (int i = 0; i < 30; i++) {
        struct caulk_block block;
        OK(caulk_allocate(allocator, request, &block)); /* @unnamed */
        if (fixed)
            OK(caulk_free(allocator, block.id));
    }
}

static void named(void)
{
    const struct caulk_request *request = CAULK_REQUEST(.size = 4096, .purpose = "weights");
    struct caulk_block block;
    OK(caulk_acquire(allocator, "layer 3", request, &block)); /* @named */
    OK(caulk_acquire(allocator, "layer 3", request, &block));
    for (int i = 0; i < 1 + fixed; i++)
        OK(caulk_release(allocator, 0, "layer 3"));
}

/* Destroying the allocator frees the block, but must not hide it. */
static void reclaimed(void)
{
    const struct caulk_request *request = CAULK_REQUEST(.size = 64, .memory = CAULK_MEMORY_MANAGED);
    struct caulk_block block;
    OK(caulk_allocate(allocator, request, &block)); /* @reclaimed */
    if (fixed)
        OK(caulk_free(allocator, block.id));
    CHECK(caulk_allocator_destroy(allocator) == !fixed);
}

static void foreign(void)
{
    caulk_annotate_enter_pool();
    static cl_mem pool;
    pool = clCreateBuffer(context, 0, MIB, NULL, NULL);
    caulk_annotate_leave_pool();
    for (uintptr_t cell = 1; cell <= 3; cell++) {
        caulk_annotate_allocated(&pool, cell, 512, CAULK_MEMORY_DEVICE, "tiles", "atlas"); /* @foreign */
        caulk_annotate_retained(&pool, cell);
        caulk_annotate_released(&pool, cell);
        if (fixed || cell == 1)
            caulk_annotate_released(&pool, cell);
    }
    if (!fixed)
        caulk_annotate_reclaimed(&pool, 2);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        {"unnamed", unnamed}, {"named", named}, {"reclaimed", reclaimed}, {"foreign", foreign}, {0}};
    const struct scenario *scenario = choose_scenario(scenarios, count, arguments);
    pocl_open();
    if (scenario->run != foreign)
        OK(caulk_allocator_create_opencl((void *[]){context}, 1, NULL, &allocator));
    scenario->run();
    pocl_close();
    return 0;
}
