/* The part of Vulkan's binary interface that the back end uses, for 64-bit targets. */
#pragma once

#include <stdint.h>

enum {
    VK_NOT_READY = 1,
    VK_ERROR_OUT_OF_HOST_MEMORY = -1,
    VK_ERROR_OUT_OF_DEVICE_MEMORY = -2,
    VK_ERROR_DEVICE_LOST = -4,
    VK_ERROR_MEMORY_MAP_FAILED = -5,
    VK_ERROR_TOO_MANY_OBJECTS = -10,
};
enum {
    TYPE_MEMORY_ALLOCATE_INFO = 5,
    TYPE_FENCE_CREATE_INFO = 8,
    TYPE_BUFFER_CREATE_INFO = 12,
    TYPE_MEMORY_ALLOCATE_FLAGS_INFO = 1000060000,
};
enum { DEVICE_LOCAL = 1, HOST_VISIBLE = 2, HOST_COHERENT = 4, HOST_CACHED = 8 };
enum { EVERY_CORE_BUFFER_USAGE = 0x1FF };

struct vk_memory_properties {
    uint32_t type_count;
    struct {
        uint32_t flags, heap;
    } types[32];
    uint32_t heap_count;
    struct {
        uint64_t size;
        uint32_t flags;
    } heaps[16];
};

struct vk_memory_requirements {
    uint64_t size, alignment;
    uint32_t type_bits;
};

struct vk_buffer_create_info {
    int type;
    const void *next;
    uint32_t flags;
    uint64_t size;
    uint32_t usage;
    int sharing;
    uint32_t family_count;
    const uint32_t *families;
};

struct vk_memory_allocate_info {
    int type;
    const void *next;
    uint64_t size;
    uint32_t memory_type;
};

struct vk_memory_allocate_flags_info {
    int type;
    const void *next;
    uint32_t flags, device_mask;
};

struct vk_fence_create_info {
    int type;
    const void *next;
    uint32_t flags;
};

struct vk_functions {
    void (*vkGetPhysicalDeviceMemoryProperties)(void *physical_device,
                                                struct vk_memory_properties *properties);
    int (*vkCreateBuffer)(void *device, const struct vk_buffer_create_info *info, const void *host,
                          void **buffer);
    void (*vkGetBufferMemoryRequirements)(void *device, void *buffer, struct vk_memory_requirements *needs);
    void (*vkDestroyBuffer)(void *device, void *buffer, const void *host);
    int (*vkAllocateMemory)(void *device, const struct vk_memory_allocate_info *info, const void *host,
                            void **memory);
    int (*vkMapMemory)(void *device, void *memory, uint64_t offset, uint64_t size, uint32_t flags,
                       void **address);
    void (*vkFreeMemory)(void *device, void *memory, const void *host);
    int (*vkCreateFence)(void *device, const struct vk_fence_create_info *info, const void *host,
                         void **fence);
    int (*vkQueueSubmit)(void *queue, uint32_t count, const void *submits, void *fence);
    int (*vkGetFenceStatus)(void *device, void *fence);
    int (*vkWaitForFences)(void *device, uint32_t count, void *const *fences, uint32_t all, uint64_t timeout);
    void (*vkDestroyFence)(void *device, void *fence, const void *host);
};
