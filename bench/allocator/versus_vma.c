// Times a trace on libcaulk and on Vulkan Memory Allocator's virtual block by turns, and prints JSON.

// The linter reads this file even where the header is absent and CMake does not build it.
#if __has_include(<vk_mem_alloc.h>)

extern "C" {
#include "measure.h"
}

#define VMA_IMPLEMENTATION
#define VMA_STATIC_VULKAN_FUNCTIONS 0
#define VMA_DYNAMIC_VULKAN_FUNCTIONS 0
#include <cstdio>
#include <vector>
#include <vk_mem_alloc.h>

namespace
{

constexpr int rounds = 21;
constexpr size_t alignment = 256;

// The time for a pair, or a negative number if the arena is too small. A virtual block has no lock.
double replay_on_vma(const trace &steps, size_t arena)
{
    std::vector<VmaVirtualAllocation> blocks(steps.slots);
    VmaVirtualBlockCreateInfo block_info{};
    block_info.size = arena;
    VmaVirtualBlock block;
    if (vmaCreateVirtualBlock(&block_info, &block) != VK_SUCCESS)
        return -1;
    VmaVirtualAllocationCreateInfo info{};
    bool fits = true;
    double start = now_ns();
    for (const step *at = steps.steps; fits && at < steps.steps + 2 * steps.pairs; at++) {
        // Rounded sizes align the offsets too, which is quicker for it than being asked to align them.
        info.size = (at->size + alignment - 1) & ~(alignment - 1);
        VkDeviceSize offset;
        if (at->size)
            fits = vmaVirtualAllocate(block, &info, &blocks[at->slot], &offset) == VK_SUCCESS;
        else
            vmaVirtualFree(block, blocks[at->slot]);
    }
    double elapsed = now_ns() - start;
    vmaClearVirtualBlock(block);
    vmaDestroyVirtualBlock(block);
    return fits ? elapsed / double(steps.pairs) : -1;
}

} // namespace

int main(int count, char **arguments)
{
    trace steps{};
    if (count != 2 || !trace_read(arguments[1], &steps) || !make_locks_real())
        return 1;
    for (int round = 0; round < rounds; round++) {
        caulk_stats stats{};
        double ours = 0;
        if (replay(&steps, &stats, &ours))
            return 1;
        double theirs = replay_on_vma(steps, 2 * stats.peak_handed_out);
        if (theirs < 0)
            return 1;
        std::printf("%c[%.2f, %.2f]", round ? ',' : '[', ours, theirs);
    }
    std::puts("]");
    std::free(steps.steps);
    return 0;
}

#endif
