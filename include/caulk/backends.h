/*
 * Allocators on the back ends that come with the library. Each loads its vendor's runtime with dlopen, and
 * fails with CAULK_ERROR_UNSUPPORTED where that is absent. `options` may be NULL. The allocator is the
 * caller's until caulk_allocator_destroy.
 */
#ifndef CAULK_BACKENDS_H
#define CAULK_BACKENDS_H

#include "allocator.h"

/* One device, whose three kinds of memory are all the process's heap. It has no streams. */
CAULK_API int caulk_allocator_create_host(const struct caulk_allocator_options *options,
                                          struct caulk_allocator **allocator);

/*
 * CUDA's devices, in their primary contexts, which are the ones that cudart uses. The thread's current
 * context is kept. From CUDA 12 on, a reset is noticed without caulk_device_lost.
 */
CAULK_API int caulk_allocator_create_cuda(const struct caulk_allocator_options *options,
                                          struct caulk_allocator **allocator);

/*
 * CANN's devices; call aclInit first. The allocator holds one aclrtSetDevice count on each device that it
 * uses until that is cleared. Follow aclrtResetDeviceForce or aclFinalize with caulk_device_lost.
 */
CAULK_API int caulk_allocator_create_cann(const struct caulk_allocator_options *options,
                                          struct caulk_allocator **allocator);

/*
 * Device i is the cl_context contexts[i], which must outlive the allocator. Device and pinned blocks are a
 * cl_mem and an offset fit for clCreateSubBuffer. Managed blocks are addresses in coarse-grained shared
 * virtual memory.
 */
CAULK_API int caulk_allocator_create_opencl(void *const *contexts, int count,
                                            const struct caulk_allocator_options *options,
                                            struct caulk_allocator **allocator);

struct caulk_vulkan_device {
    size_t struct_size;
    void *physical_device;     /* VkPhysicalDevice */
    void *device;              /* VkDevice, which must outlive the allocator */
    size_t alignment;          /* a power of two, if blocks need more than buffers do, as images may */
    uint32_t memory_type_bits; /* the memory types to choose from; 0 for all that suit buffers */
    uint32_t allocate_flags;   /* VkMemoryAllocateFlags, such as the one for device addresses */
};

/*
 * A block is a VkDeviceMemory and an offset fit for vkBindBufferMemory. Pinned and managed blocks are
 * coherent and stay mapped, so they have an address too. Freeing a block that has a stream may submit a fence
 * to that VkQueue, so no other thread may use the queue meanwhile.
 */
CAULK_API int caulk_allocator_create_vulkan(const struct caulk_vulkan_device *devices, int count,
                                            const struct caulk_allocator_options *options,
                                            struct caulk_allocator **allocator);

#endif
