/*
 * A graph engine's named memory on CANN: the models on one device share their constants, and each has a
 * workspace.
 */
#include <caulk/caulk.h>
#include <stdio.h>

enum { MODELS = 6, DEVICES = 2 };

/* What it takes goes into the model's scope, so unloading is closing that, even after a failure half way. */
static int load(struct caulk_allocator *allocator, int device, struct caulk_scope *model)
{
    struct caulk_block block;
    int error =
        caulk_acquire(allocator, "resnet/constants",
                      CAULK_REQUEST(.size = 8 << 20, .device = device, .purpose = "constants"), &block);
    if (error)
        return error;
    caulk_scope_own(model, block.id, caulk_destroy_block, allocator);
    error = caulk_allocate(allocator,
                           CAULK_REQUEST(.size = 1 << 20, .device = device, .purpose = "workspace"), &block);
    return error ? error : caulk_scope_own(model, block.id, caulk_destroy_block, allocator);
}

int main(void)
{
    static struct caulk_scope models[MODELS];
    struct caulk_allocator *allocator = NULL;
    int error = caulk_allocator_create_cann(NULL, &allocator);
    for (int i = 0; !error && i < MODELS; i++)
        error = load(allocator, i % DEVICES, &models[i]);
    for (int device = 0; !error && device < DEVICES; device++) {
        struct caulk_stats stats = {.struct_size = sizeof stats};
        if (!(error = caulk_get_stats(allocator, device, &stats)))
            printf("device %d: %zu MiB in %zu blocks\n", device, stats.requested >> 20, stats.blocks);
    }
    if (error)
        fprintf(stderr, "%s\n", caulk_error_message());
    for (int i = 0; i < MODELS; i++)
        caulk_scope_close(&models[i]);
    return caulk_allocator_destroy(allocator) || error;
}
