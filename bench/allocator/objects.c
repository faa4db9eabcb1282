/* Counts the VkDeviceMemory that libcaulk and Vulkan Memory Allocator make for a trace on lavapipe. */
#include "lavapipe.h"
#include "measure.h"

#include <caulk/backends.h>
#include <vk_mem_alloc.h>

struct tally {
    size_t objects, bytes, peak_bytes;
};

static void count_made(VmaAllocator vma, uint32_t type, VkDeviceMemory memory, VkDeviceSize size, void *data)
{
    (void)vma, (void)type, (void)memory;
    struct tally *tally = data;
    tally->objects++;
    if ((tally->bytes += size) > tally->peak_bytes)
        tally->peak_bytes = tally->bytes;
}

static void count_freed(VmaAllocator vma, uint32_t type, VkDeviceMemory memory, VkDeviceSize size, void *data)
{
    (void)vma, (void)type, (void)memory;
    ((struct tally *)data)->bytes -= size;
}

static struct tally on_vma(const struct trace *trace)
{
    struct tally tally = {0};
    VmaAllocatorCreateInfo info = {
        .instance = instance,
        .physicalDevice = physical_device,
        .device = device,
        .pDeviceMemoryCallbacks = &(VmaDeviceMemoryCallbacks){count_made, count_freed, &tally},
        .pVulkanFunctions = &(VmaVulkanFunctions){.vkGetInstanceProcAddr = vkGetInstanceProcAddr,
                                                  .vkGetDeviceProcAddr = vkGetDeviceProcAddr}};
    VmaAllocationCreateInfo wishes = {.requiredFlags = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT};
    VmaAllocator vma;
    VmaAllocation *blocks = calloc(trace->slots, sizeof(VmaAllocation));
    CHECK(blocks && vmaCreateAllocator(&info, &vma) == VK_SUCCESS);
    for (const struct step *step = trace->steps; step < trace->steps + 2 * trace->pairs; step++) {
        VkMemoryRequirements needs = {.size = step->size, .alignment = 256, .memoryTypeBits = UINT32_MAX};
        if (step->size)
            CHECK(vmaAllocateMemory(vma, &needs, &wishes, &blocks[step->slot], NULL) == VK_SUCCESS);
        else
            vmaFreeMemory(vma, blocks[step->slot]);
    }
    vmaDestroyAllocator(vma);
    free(blocks);
    return tally;
}

static struct tally on_caulk(const struct trace *trace)
{
    struct caulk_vulkan_device gpu =
        CAULK_SIZED(caulk_vulkan_device, .physical_device = physical_device, .device = device);
    struct caulk_allocator *allocator;
    struct caulk_stats stats;
    double ns_per_pair;
    CHECK(caulk_allocator_create_vulkan(&gpu, 1, NULL, &allocator) == 0);
    CHECK(replay_on(allocator, trace, &stats, &ns_per_pair) == 0);
    return (struct tally){.objects = stats.backend_allocations, .peak_bytes = stats.peak_reserved};
}

int main(int count, char **arguments)
{
    struct trace trace = {0};
    CHECK(count == 2 && trace_read(arguments[1], &trace));
    lavapipe_open();
    struct tally ours = on_caulk(&trace);
    struct tally theirs = on_vma(&trace);
    printf("[[%zu, %zu], [%zu, %zu]]\n", ours.objects, ours.peak_bytes, theirs.objects, theirs.peak_bytes);
    lavapipe_close();
    free(trace.steps);
    return 0;
}
