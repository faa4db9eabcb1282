/* Each scenario is clean until a create fails. Usage: error_paths SCENARIO [fixed] */
#include "../standins/cann.h"
#include "scenario.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/opencl.h>
#include <unistd.h>
#include <vulkan/vulkan.h>

static void opencl(void)
{
    cl_platform_id platform;
    cl_device_id device;
    cl_int error;
    CHECK(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS);
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
    CHECK(error == (context ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY));
    for (int i = 0; context && i < 20; i++) {
        cl_mem input = clCreateBuffer(context, 0, 4096, NULL, &error); /* @opencl */
        if (error)
            break;
        cl_mem output = clCreateBuffer(context, 0, 4096, NULL, &error); /* @opencl_fault */
        CHECK(error == (output ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE));
        if (error && !fixed)
            break;
        if (output)
            clReleaseMemObject(output);
        clReleaseMemObject(input);
    }
    if (context)
        clReleaseContext(context);
}

static void use_device(VkDevice device)
{
    VkBufferCreateInfo buffer_info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                      .size = 4096,
                                      .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkMemoryAllocateInfo memory_info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                        .allocationSize = 4096};
    VkBuffer buffer;
    VkDeviceMemory memory;
    if (vkCreateBuffer(device, &buffer_info, NULL, &buffer) != VK_SUCCESS) /* @vulkan */
        return;
    VkResult result = vkAllocateMemory(device, &memory_info, NULL, &memory); /* @vulkan_fault */
    CHECK(result == VK_SUCCESS || result == VK_ERROR_OUT_OF_DEVICE_MEMORY);
    if (result == VK_SUCCESS)
        vkFreeMemory(device, memory, NULL);
    if (result == VK_SUCCESS || fixed)
        vkDestroyBuffer(device, buffer, NULL);
}

static void vulkan(void)
{
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    VkDeviceQueueCreateInfo queues = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueCount = 1,
                                      .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queues};
    if (vkCreateInstance(&(VkInstanceCreateInfo){.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO}, NULL,
                         &instance))
        return;
    CHECK(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical) >= 0);
    if (vkCreateDevice(physical, &info, NULL, &device) == VK_SUCCESS) {
        use_device(device);
        vkDestroyDevice(device, NULL);
    }
    vkDestroyInstance(instance, NULL);
}

static void cann(void)
{
    void *weights;
    void *cache;
    void *stream;
    CHECK(aclrtSetDevice(0) == 0);
    /* Never released, with or without a failure. */
    if (aclrtMalloc(&cache, 64, 0) || aclrtMalloc(&weights, 256, 0)) /* @cann */
        exit(3);
    if (aclrtCreateStream(&stream) == 0) /* @cann_fault */
        aclrtDestroyStream(stream);
    else if (!fixed)
        exit(4);
    aclrtFree(weights);
}

static void twice(void)
{
    void *memory;
    void *stream;
    CHECK(aclrtSetDevice(0) == 0);
    if (aclrtMalloc(&memory, 256, 0))
        return;
    if (aclrtCreateStream(&stream) == 0) /* @twice_fault */
        aclrtDestroyStream(stream);
    else if (!fixed)
        aclrtFree(memory);
    aclrtFree(memory); /* @twice */
}

static void crash(void)
{
    void *memory = NULL;
    CHECK(aclrtSetDevice(0) == 0);
    if (aclrtMallocHost(&memory, 256) && fixed) /* @crash */
        return;
    *(volatile char *)memory = 1;
    aclrtFreeHost(memory);
}

/* It also starts a daemon, whose pid it leaves in the file "daemons". */
static void hang(void)
{
    pid_t daemon = fork();
    if (daemon == 0) {
        setsid();
        close(STDOUT_FILENO);
        close(STDERR_FILENO);
        pause();
    }
    FILE *list = fopen("daemons", "a");
    CHECK(list && fprintf(list, "%d\n", daemon) > 0 && fclose(list) == 0);
    void *stream;
    CHECK(aclrtSetDevice(0) == 0);
    if (aclrtCreateStream(&stream) == 0) /* @hang */
        aclrtDestroyStream(stream);
    else if (!fixed)
        pause();
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {{"opencl", opencl}, {"vulkan", vulkan}, {"cann", cann},
                                                {"twice", twice},   {"crash", crash},   {"hang", hang},
                                                {NULL, NULL}};
    choose_scenario(scenarios, count, arguments)->run();
    return 0;
}
