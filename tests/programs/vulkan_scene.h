/* One of nearly every Vulkan object, commands that use them all, and a gate that holds their work back. */
#pragma once

#include "lavapipe.h"

#include <string.h>

#define INFO(type, tag, ...) (&(type){.sType = VK_STRUCTURE_TYPE_##tag, __VA_ARGS__})

static VkQueue queue;
static VkDeviceMemory memory, image_memory, stored_memory;
static VkBuffer buffer, stored; /* the second is only in the descriptor set */
static VkImage image;
static VkImageView view;
static VkRenderPass pass;
static VkFramebuffer framebuffer;
static VkShaderModule shader;
static VkDescriptorSetLayout set_layout;
static VkPipelineLayout layout;
static VkPipeline pipeline;
static VkDescriptorPool set_pool;
static VkDescriptorSet set;
static VkQueryPool queries;
static VkEvent event;
static VkCommandPool pool;
static VkCommandBuffer commands, secondary;
static VkFence fence;
static VkSemaphore gate, progress;

/* As idle_shader, but it writes a 0 to the storage buffer at binding 0. */
static const uint32_t storing_code[] = {
    0x07230203, 0x10000,    0,  12,      0, 0x20011, 1,       0x3000e, 0,       1,       0x5000f, 5,
    1,          0x6e69616d, 0,  0x60010, 1, 17,      1,       1,       1,       0x30047, 5,       3,
    0x50048,    5,          0,  35,      0, 0x40047, 7,       34,      0,       0x40047, 7,       33,
    0,          0x20013,    2,  0x30021, 3, 2,       0x40015, 4,       32,      0,       0x3001e, 5,
    4,          0x40020,    6,  2,       5, 0x4003b, 6,       7,       2,       0x40020, 8,       2,
    4,          0x4002b,    4,  9,       0, 0x50036, 2,       1,       0,       3,       0x200f8, 10,
    0x50041,    8,          11, 7,       9, 0x3003e, 11,      9,       0x100fd, 0x10038};
static const VkShaderModuleCreateInfo storing_shader = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                                        .codeSize = sizeof storing_code,
                                                        .pCode = storing_code};

static const VkImageSubresourceRange whole_image = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};

static inline VkDeviceMemory make_memory(VkDeviceSize size)
{
    VkDeviceMemory made = VK_NULL_HANDLE;
    VkMemoryAllocateInfo *info = INFO(VkMemoryAllocateInfo, MEMORY_ALLOCATE_INFO, .allocationSize = size);
    vkAllocateMemory(device, info, NULL, &made); /* @make_memory */
    return made;
}

static inline VkBuffer make_buffer(VkDeviceMemory under)
{
    VkBuffer made;
    VkBufferCreateInfo info = buffer_info;
    info.usage |= VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    vkCreateBuffer(device, &info, NULL, &made); /* @make_buffer */
    if (under)
        vkBindBufferMemory(device, made, under, 0); /* @bind */
    return made;
}

static inline VkImage make_image(VkFormat format, uint32_t side, uint32_t levels)
{
    VkImage made;
    vkCreateImage(device,
                  INFO(VkImageCreateInfo, IMAGE_CREATE_INFO, .imageType = VK_IMAGE_TYPE_2D, .format = format,
                       .extent = {side, side, 1}, .mipLevels = levels, .arrayLayers = 1,
                       .samples = VK_SAMPLE_COUNT_1_BIT, .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT),
                  NULL, &made);
    return made;
}

static inline VkImageView make_view(void)
{
    VkImageView made;
    VkImageViewCreateInfo *info =
        INFO(VkImageViewCreateInfo, IMAGE_VIEW_CREATE_INFO, .image = image, .viewType = VK_IMAGE_VIEW_TYPE_2D,
             .format = VK_FORMAT_R8G8B8A8_UNORM, .subresourceRange = whole_image);
    vkCreateImageView(device, info, NULL, &made); /* @make_view */
    return made;
}

static inline VkFramebuffer make_framebuffer(void)
{
    VkFramebuffer made;
    VkFramebufferCreateInfo *info =
        INFO(VkFramebufferCreateInfo, FRAMEBUFFER_CREATE_INFO, .renderPass = pass, .attachmentCount = 1,
             .pAttachments = &view, .width = 16, .height = 16, .layers = 1);
    vkCreateFramebuffer(device, info, NULL, &made); /* @make_framebuffer */
    return made;
}

static inline VkPipeline make_pipeline(void)
{
    VkPipeline made;
    VkComputePipelineCreateInfo *info =
        INFO(VkComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO, .layout = layout,
             .stage = *INFO(VkPipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO,
                            .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = shader, .pName = "main"));
    vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, info, NULL, &made); /* @make_pipeline */
    return made;
}

static inline VkFence make_fence(void)
{
    VkFence made;
    vkCreateFence(device, INFO(VkFenceCreateInfo, FENCE_CREATE_INFO, .flags = 0), NULL, &made);
    return made;
}

static inline VkSemaphore make_timeline(void)
{
    VkSemaphore made;
    void *type = INFO(VkSemaphoreTypeCreateInfo, SEMAPHORE_TYPE_CREATE_INFO,
                      .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE);
    vkCreateSemaphore(device, INFO(VkSemaphoreCreateInfo, SEMAPHORE_CREATE_INFO, .pNext = type), NULL, &made);
    return made;
}

/* A buffer's descriptor ignores the other two pointers. */
static inline void describe(VkBuffer described)
{
    VkWriteDescriptorSet *write = INFO(
        VkWriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = set, .descriptorCount = 1,
        .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, .pImageInfo = (void *)8,
        .pTexelBufferView = (void *)8, .pBufferInfo = &(VkDescriptorBufferInfo){described, 0, VK_WHOLE_SIZE});
    vkUpdateDescriptorSets(device, 1, write, 0, NULL); /* @describe */
}

static inline void make_pass(void)
{
    VkAttachmentDescription attachment = {.format = VK_FORMAT_R8G8B8A8_UNORM,
                                          .samples = VK_SAMPLE_COUNT_1_BIT,
                                          .loadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                                          .finalLayout = VK_IMAGE_LAYOUT_GENERAL};
    VkSubpassDescription subpass = {
        .colorAttachmentCount = 1, .pColorAttachments = &(VkAttachmentReference){0, VK_IMAGE_LAYOUT_GENERAL}};
    vkCreateRenderPass(device,
                       INFO(VkRenderPassCreateInfo, RENDER_PASS_CREATE_INFO, .attachmentCount = 1,
                            .pAttachments = &attachment, .subpassCount = 1, .pSubpasses = &subpass),
                       NULL, &pass);
    image = make_image(VK_FORMAT_R8G8B8A8_UNORM, 16, 1);
    vkBindImageMemory(device, image, image_memory = make_memory(65536), 0);
    view = make_view();
    framebuffer = make_framebuffer();
}

static inline void make_compute(const VkShaderModuleCreateInfo *code, const void *binding_flags)
{
    VkDescriptorSetLayoutBinding binding = {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_ALL,
                                            NULL};
    vkCreateShaderModule(device, code, NULL, &shader);
    vkCreateDescriptorSetLayout(device,
                                INFO(VkDescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                     .pNext = binding_flags, .bindingCount = 1, .pBindings = &binding),
                                NULL, &set_layout);
    vkCreatePipelineLayout(device,
                           INFO(VkPipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1,
                                .pSetLayouts = &set_layout),
                           NULL, &layout);
    vkCreateDescriptorPool(device,
                           INFO(VkDescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO,
                                .flags = VK_DESCRIPTOR_POOL_CREATE_FREE_DESCRIPTOR_SET_BIT, .maxSets = 1,
                                .poolSizeCount = 1,
                                .pPoolSizes = &(VkDescriptorPoolSize){binding.descriptorType, 1}),
                           NULL, &set_pool);
    vkAllocateDescriptorSets(device,
                             INFO(VkDescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO,
                                  .descriptorPool = set_pool, .descriptorSetCount = 1,
                                  .pSetLayouts = &set_layout),
                             &set);
    pipeline = make_pipeline();
    describe(stored = make_buffer(stored_memory = make_memory(4096)));
}

static inline void scene_open(const VkShaderModuleCreateInfo *code, const void *binding_flags)
{
    lavapipe_open();
    vkGetDeviceQueue(device, 0, 0, &queue);
    buffer = make_buffer(memory = make_memory(4096));
    make_pass();
    make_compute(code, binding_flags);
    fence = make_fence();
    gate = make_timeline();
    progress = make_timeline();
    vkCreateEvent(device, INFO(VkEventCreateInfo, EVENT_CREATE_INFO, .flags = 0), NULL, &event);
    vkCreateQueryPool(device,
                      INFO(VkQueryPoolCreateInfo, QUERY_POOL_CREATE_INFO,
                           .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 1),
                      NULL, &queries);
    vkCreateCommandPool(device,
                        INFO(VkCommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO,
                             .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT),
                        NULL, &pool);
    VkCommandBufferAllocateInfo *info = INFO(VkCommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO,
                                             .commandPool = pool, .commandBufferCount = 1);
    vkAllocateCommandBuffers(device, info, &commands);
    info->level = VK_COMMAND_BUFFER_LEVEL_SECONDARY;
    vkAllocateCommandBuffers(device, info, &secondary);
}

static inline void begin(VkCommandBuffer which)
{
    void *inherited = INFO(VkCommandBufferInheritanceInfo, COMMAND_BUFFER_INHERITANCE_INFO, .subpass = 0);
    vkBeginCommandBuffer(
        which, INFO(VkCommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO, .pInheritanceInfo = inherited));
}

static inline void record(void)
{
    begin(secondary);
    vkCmdFillBuffer(secondary, buffer, 0, 256, 7); /* @fill */
    vkEndCommandBuffer(secondary);
    begin(commands);
    vkCmdExecuteCommands(commands, 1, &secondary); /* @execute */
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
    vkCmdDispatch(commands, 1, 1, 1);
    vkCmdResetQueryPool(commands, queries, 0, 1);
    vkCmdBeginRenderPass(commands,
                         INFO(VkRenderPassBeginInfo, RENDER_PASS_BEGIN_INFO, .renderPass = pass,
                              .framebuffer = framebuffer, .renderArea.extent = {16, 16}),
                         VK_SUBPASS_CONTENTS_INLINE);
    vkCmdEndRenderPass(commands);
    vkCmdSetEvent(commands, event, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
    vkEndCommandBuffer(commands);
}

/* The work starts once the gate has this value, and then gives it to `progress`. */
static inline void submit(VkCommandBuffer work, uint64_t value, VkFence signalled)
{
    VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    void *values = INFO(VkTimelineSemaphoreSubmitInfo, TIMELINE_SEMAPHORE_SUBMIT_INFO,
                        .waitSemaphoreValueCount = 1, .pWaitSemaphoreValues = &value,
                        .signalSemaphoreValueCount = 1, .pSignalSemaphoreValues = &value);
    VkSubmitInfo *info =
        INFO(VkSubmitInfo, SUBMIT_INFO, .pNext = values, .waitSemaphoreCount = 1, .pWaitSemaphores = &gate,
             .pWaitDstStageMask = &stage, .commandBufferCount = work != NULL, .pCommandBuffers = &work,
             .signalSemaphoreCount = 1, .pSignalSemaphores = &progress);
    vkQueueSubmit(queue, 1, info, signalled); /* @submit */
}

static inline void open_gate(uint64_t value)
{
    vkSignalSemaphore(device,
                      INFO(VkSemaphoreSignalInfo, SEMAPHORE_SIGNAL_INFO, .semaphore = gate, .value = value));
}

/* Destroys the object with this name, or with NULL all that are left. */
static inline void destroy(const char *name)
{
#define WHEN(object, call)                                                                                   \
    if ((object) && (!name || strcmp(name, #object) == 0))                                                   \
    (call), (object) = VK_NULL_HANDLE
    WHEN(commands, vkFreeCommandBuffers(device, pool, 1, &commands));                    /* @commands */
    WHEN(secondary, vkFreeCommandBuffers(device, pool, 1, &secondary));                  /* @secondary */
    WHEN(pool, (vkDestroyCommandPool(device, pool, NULL), commands = secondary = NULL)); /* @pool */
    WHEN(set, vkFreeDescriptorSets(device, set_pool, 1, &set));                          /* @set */
    WHEN(set_pool, (vkDestroyDescriptorPool(device, set_pool, NULL), set = NULL));       /* @set_pool */
    WHEN(memory, vkFreeMemory(device, memory, NULL));                                    /* @memory */
    WHEN(image_memory, vkFreeMemory(device, image_memory, NULL));                        /* @image_memory */
    WHEN(stored_memory, vkFreeMemory(device, stored_memory, NULL));                      /* @stored_memory */
    WHEN(buffer, vkDestroyBuffer(device, buffer, NULL));                                 /* @buffer */
    WHEN(stored, vkDestroyBuffer(device, stored, NULL));                                 /* @stored */
    WHEN(image, vkDestroyImage(device, image, NULL));                                    /* @image */
    WHEN(view, vkDestroyImageView(device, view, NULL));                                  /* @view */
    WHEN(pass, vkDestroyRenderPass(device, pass, NULL));                                 /* @pass */
    WHEN(framebuffer, vkDestroyFramebuffer(device, framebuffer, NULL));                  /* @framebuffer */
    WHEN(shader, vkDestroyShaderModule(device, shader, NULL));                           /* @shader */
    WHEN(set_layout, vkDestroyDescriptorSetLayout(device, set_layout, NULL));            /* @set_layout */
    WHEN(layout, vkDestroyPipelineLayout(device, layout, NULL));                         /* @layout */
    WHEN(pipeline, vkDestroyPipeline(device, pipeline, NULL));                           /* @pipeline */
    WHEN(queries, vkDestroyQueryPool(device, queries, NULL));                            /* @queries */
    WHEN(event, vkDestroyEvent(device, event, NULL));                                    /* @event */
    WHEN(fence, vkDestroyFence(device, fence, NULL));                                    /* @fence */
    WHEN(gate, vkDestroySemaphore(device, gate, NULL));                                  /* @gate */
    WHEN(progress, vkDestroySemaphore(device, progress, NULL));                          /* @progress */
#undef WHEN
}
