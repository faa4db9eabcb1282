/* Leaks of Vulkan objects on lavapipe, each with a fixed form. */
#include "lavapipe.h"
#include "scenario.h"

enum { ROUNDS = 30 };

static void buffers(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        VkBuffer buffer;
        vkCreateBuffer(device, &buffer_info, NULL, &buffer); /* @buffers */
        vkDestroyBuffer(device, fixed ? buffer : VK_NULL_HANDLE, NULL);
    }
}

static void memory(void)
{
    PFN_vkGetDeviceProcAddr find =
        (PFN_vkGetDeviceProcAddr)vkGetInstanceProcAddr(instance, "vkGetDeviceProcAddr");
    PFN_vkAllocateMemory allocate = (PFN_vkAllocateMemory)find(device, "vkAllocateMemory");
    PFN_vkFreeMemory release = (PFN_vkFreeMemory)vkGetInstanceProcAddr(instance, "vkFreeMemory");
    CHECK(find(device, "vkAllocateMemory") == (PFN_vkVoidFunction)allocate &&
          !find(device, "vkCreateCuModuleNVX"));
    VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = 65536};
    for (int i = 0; i < ROUNDS; i++) {
        VkDeviceMemory block;
        CHECK(allocate(device, &info, NULL, &block) == VK_SUCCESS); /* @memory */
        if (fixed)
            release(device, block, NULL);
    }
}

static VkCommandPool new_command_pool(void)
{
    VkCommandPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    VkCommandPool pool;
    CHECK(vkCreateCommandPool(device, &info, NULL, &pool) == VK_SUCCESS); /* @pools */
    return pool;
}

static void allocate_commands(VkCommandPool pool, VkCommandBuffer commands[2])
{
    VkCommandBufferAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                        .commandPool = pool,
                                        .commandBufferCount = 2};
    CHECK(vkAllocateCommandBuffers(device, &info, commands) == VK_SUCCESS); /* @commands */
}

static void pools(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        VkCommandBuffer commands[2];
        VkCommandPool pool = new_command_pool();
        allocate_commands(pool, commands);
        if (fixed)
            vkDestroyCommandPool(device, pool, NULL);
    }
}

static void command_reset(void)
{
    VkCommandPool pool = new_command_pool();
    for (int i = 0; i < ROUNDS; i++) {
        VkCommandBuffer commands[2];
        allocate_commands(pool, commands);
        if (fixed)
            vkFreeCommandBuffers(device, pool, 2, commands);
        vkResetCommandPool(device, pool, 0);
    }
    vkDestroyCommandPool(device, pool, NULL);
}

static void descriptor_reset(void)
{
    VkDescriptorSetLayoutCreateInfo layout_info = {.sType =
                                                       VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO};
    VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1};
    VkDescriptorPoolCreateInfo pool_info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                            .maxSets = ROUNDS,
                                            .poolSizeCount = 1,
                                            .pPoolSizes = &size};
    VkDescriptorSetLayout layout;
    VkDescriptorSetAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                        .descriptorSetCount = 1,
                                        .pSetLayouts = &layout};
    vkCreateDescriptorSetLayout(device, &layout_info, NULL, &layout);
    vkCreateDescriptorPool(device, &pool_info, NULL, &info.descriptorPool);
    for (int i = 0; i < ROUNDS; i++) {
        VkDescriptorSet set;
        CHECK(vkAllocateDescriptorSets(device, &info, &set) == VK_SUCCESS);
        if (fixed)
            vkResetDescriptorPool(device, info.descriptorPool, 0);
    }
    vkDestroyDescriptorPool(device, info.descriptorPool, NULL);
    vkDestroyDescriptorSetLayout(device, layout, NULL);
}

static void pipelines(void)
{
    VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO};
    VkComputePipelineCreateInfo infos[2] = {
        {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
         .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                   .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                   .pName = "main"}}};
    vkCreateShaderModule(device, &idle_shader, NULL, &infos[0].stage.module);
    vkCreatePipelineLayout(device, &layout, NULL, &infos[0].layout);
    infos[1] = infos[0];
    for (int i = 0; i < ROUNDS; i++) {
        VkPipeline made[2];
        CHECK(!vkCreateComputePipelines(device, VK_NULL_HANDLE, 2, infos, NULL, made)); /* @pipelines */
        vkDestroyPipeline(device, made[0], NULL);
        if (fixed)
            vkDestroyPipeline(device, made[1], NULL);
    }
    vkDestroyPipelineLayout(device, infos[0].layout, NULL);
    vkDestroyShaderModule(device, infos[0].stage.module, NULL);
}

static VkBool32 ignore_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                               VkDebugUtilsMessageTypeFlagsEXT types,
                               const VkDebugUtilsMessengerCallbackDataEXT *message, void *data)
{
    return severity && types && message && data;
}

static void extension(void)
{
    PFN_vkCreateDebugUtilsMessengerEXT create =
        (PFN_vkCreateDebugUtilsMessengerEXT)vkGetInstanceProcAddr(instance, "vkCreateDebugUtilsMessengerEXT");
    PFN_vkDestroyDebugUtilsMessengerEXT destroy = (PFN_vkDestroyDebugUtilsMessengerEXT)vkGetInstanceProcAddr(
        instance, "vkDestroyDebugUtilsMessengerEXT");
    VkDebugUtilsMessengerCreateInfoEXT info = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT,
        .pfnUserCallback = ignore_message};
    for (int i = 0; i < ROUNDS; i++) {
        VkDebugUtilsMessengerEXT messenger;
        CHECK(create(instance, &info, NULL, &messenger) == VK_SUCCESS); /* @extension */
        if (fixed)
            destroy(instance, messenger, NULL);
    }
}

/* Each round destroys the device and unloads the driver, which must not hide what was left on it. */
static void teardown(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        PFN_vkCreateBuffer create = (PFN_vkCreateBuffer)vkGetDeviceProcAddr(device, "vkCreateBuffer");
        VkBuffer buffer;
        create(device, &buffer_info, NULL, &buffer); /* @teardown */
        if (fixed)
            vkDestroyBuffer(device, buffer, NULL);
        lavapipe_close();
        lavapipe_open();
    }
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {{"buffers", buffers},
                                                {"memory", memory},
                                                {"pools", pools},
                                                {"command_reset", command_reset},
                                                {"descriptor_reset", descriptor_reset},
                                                {"pipelines", pipelines},
                                                {"extension", extension},
                                                {"teardown", teardown},
                                                {NULL, NULL}};
    lavapipe_open();
    choose_scenario(scenarios, count, arguments)->run();
    lavapipe_close();
    return 0;
}
