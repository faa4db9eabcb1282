// A buffer in each frame from Vulkan Memory Allocator, which is compiled in. Usage: vma [fixed]
#include "check.h"

#include <vk_mem_alloc.h>

int main(int count, char **)
{
    VmaAllocatorCreateInfo parts = {};
    VkInstanceCreateInfo instance = {};
    VkDeviceQueueCreateInfo queue = {};
    VkDeviceCreateInfo device = {};
    uint32_t one = 1;
    float priority = 1;
    instance.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO;
    queue.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO;
    queue.queueCount = device.queueCreateInfoCount = 1;
    queue.pQueuePriorities = &priority;
    device.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO;
    device.pQueueCreateInfos = &queue;
    VmaAllocator allocator;
    CHECK(!vkCreateInstance(&instance, nullptr, &parts.instance));
    vkEnumeratePhysicalDevices(parts.instance, &one, &parts.physicalDevice);
    CHECK(!vkCreateDevice(parts.physicalDevice, &device, nullptr, &parts.device) &&
          !vmaCreateAllocator(&parts, &allocator));

    for (int frame = 0; frame < 40; frame++) {
        VkBufferCreateInfo info = {};
        VmaAllocationCreateInfo wanted = {};
        info.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO;
        info.size = 4096;
        info.usage = VK_BUFFER_USAGE_VERTEX_BUFFER_BIT;
        VkBuffer buffer;
        VmaAllocation allocation;
        CHECK(!vmaCreateBuffer(allocator, &info, &wanted, &buffer, &allocation, nullptr)); /* @buffer */
        vmaSetAllocationName(allocator, allocation, "vertices");
        vmaDestroyBuffer(allocator, buffer, count > 1 ? allocation : nullptr);
    }
    vmaDestroyAllocator(allocator);
    vkDestroyDevice(parts.device, nullptr);
    vkDestroyInstance(parts.instance, nullptr);
}
