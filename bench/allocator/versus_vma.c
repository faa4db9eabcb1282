/* Times a trace on libcaulk and on Vulkan Memory Allocator's virtual block by turns, and prints JSON. */
#include "measure.h"

#include <stdio.h>
#include <stdlib.h>
#include <vk_mem_alloc.h>

enum { ROUNDS = 21, ALIGNMENT = 256 };

/* The time for a pair, or a negative number if the arena is too small. A virtual block has no lock. */
static double replay_on_vma(const struct trace *trace, size_t arena)
{
    VmaVirtualBlock block;
    if (vmaCreateVirtualBlock(&(VmaVirtualBlockCreateInfo){.size = arena}, &block) != VK_SUCCESS)
        return -1;
    VmaVirtualAllocation *blocks = calloc(trace->slots, sizeof(VmaVirtualAllocation));
    VmaVirtualAllocationCreateInfo info = {0};
    bool fits = blocks;
    double start = now_ns();
    for (const struct step *at = trace->steps; fits && at < trace->steps + 2 * trace->pairs; at++) {
        /* Rounded sizes align the offsets too, which is quicker for it than being asked to align them. */
        info.size = (at->size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
        VkDeviceSize offset;
        if (at->size)
            fits = vmaVirtualAllocate(block, &info, &blocks[at->slot], &offset) == VK_SUCCESS;
        else
            vmaVirtualFree(block, blocks[at->slot]);
    }
    double elapsed = now_ns() - start;
    vmaClearVirtualBlock(block);
    vmaDestroyVirtualBlock(block);
    free(blocks);
    return fits ? elapsed / (double)trace->pairs : -1;
}

int main(int count, char **arguments)
{
    struct trace trace = {0};
    if (count != 2 || !trace_read(arguments[1], &trace) || !make_locks_real())
        return 1;
    for (int round = 0; round < ROUNDS; round++) {
        struct caulk_stats stats = {0};
        double ours = 0;
        if (replay(&trace, 0, &stats, &ours))
            return 1;
        double theirs = replay_on_vma(&trace, 2 * stats.peak_handed_out);
        if (theirs < 0)
            return 1;
        printf("%c[%.2f, %.2f]", round ? ',' : '[', ours, theirs);
    }
    puts("]");
    free(trace.steps);
    return 0;
}
