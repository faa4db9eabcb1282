/* Vulkan objects that end while they are needed, and legal orders that look alike. The third argument picks
 * one. */
#include "scenario.h"
#include "vulkan_scene.h"

#include <unistd.h>

#define CHOSEN(name) (strcmp(choice, name) == 0)

static const char *choice = "";

/* The driver must not run what is broken. */
static void stop_if_faulty(void)
{
    fflush(stdout);
    if (!fixed)
        _exit(0);
}

/* It may wait for ever on a semaphore that has gone. */
static void give_up_if_stuck(void)
{
    alarm(fixed ? 0 : 5);
}

static void finish(void)
{
    open_gate(1);
    vkWaitForFences(device, 1, &fence, VK_TRUE, UINT64_MAX);
}

static void pending(void)
{
    record();
    submit(commands, 1, fence);
    if (fixed)
        finish();
    give_up_if_stuck();
    destroy(choice);
    stop_if_faulty();
}

static void recorded(void)
{
    record();
    if (!fixed)
        destroy(choice);
    submit(commands, 1, fence);
    stop_if_faulty();
    finish();
}

static void reset(void)
{
    record();
    submit(commands, 1, fence);
    if (fixed)
        finish();
    if (CHOSEN("commands"))
        vkResetCommandBuffer(commands, 0); /* @reset_commands */
    else if (CHOSEN("pool"))
        vkResetCommandPool(device, pool, 0); /* @reset_pool */
    else if (CHOSEN("set"))
        vkResetDescriptorPool(device, set_pool, 0), set = NULL; /* @reset_set */
    else
        vkResetFences(device, 1, &fence); /* @reset_fence */
    stop_if_faulty();
}

/* The variable keeps its value, as in a program that has forgotten the destroy. */
#define GO_STALE(object)                                                                                     \
    if (!fixed && CHOSEN(#object)) {                                                                         \
        __typeof__(object) stale = object;                                                                   \
        destroy(#object);                                                                                    \
        (object) = stale;                                                                                    \
    }

static void stale(void)
{
    give_up_if_stuck();
    GO_STALE(image)
    GO_STALE(view)
    GO_STALE(shader)
    GO_STALE(stored)
    GO_STALE(gate)
    if (CHOSEN("image"))
        vkDestroyImageView(device, make_view(), NULL);
    else if (CHOSEN("view"))
        vkDestroyFramebuffer(device, make_framebuffer(), NULL);
    else if (CHOSEN("shader"))
        vkDestroyPipeline(device, make_pipeline(), NULL);
    else if (CHOSEN("stored"))
        describe(stored);
    else
        submit(NULL, 1, fence);
    stop_if_faulty();
    if (CHOSEN("gate"))
        finish();
}

static void under(void)
{
    if (!fixed)
        destroy(choice);
    if (CHOSEN("memory"))
        record();
    else
        vkDestroyFramebuffer(device, make_framebuffer(), NULL);
    stop_if_faulty();
}

/* Of two submissions, the faulty form learns only of the end of the first, which has no commands. */
static void told(void)
{
    VkFence first = make_fence();
    uint64_t wanted = fixed ? 2 : 1;
    record();
    submit(NULL, 1, first);
    submit(commands, 2, fence);
    open_gate(wanted);
    if (CHOSEN("fence"))
        vkWaitForFences(device, 1, fixed ? &fence : &first, VK_TRUE, UINT64_MAX);
    if (CHOSEN("timeout"))
        vkWaitForFences(device, 1, &fence, VK_TRUE, fixed ? UINT64_MAX : 0);
    while (CHOSEN("status") && vkGetFenceStatus(device, fence) != VK_SUCCESS && fixed)
        usleep(100);
    if (CHOSEN("timeline"))
        vkWaitSemaphores(device,
                         INFO(VkSemaphoreWaitInfo, SEMAPHORE_WAIT_INFO, .semaphoreCount = 1,
                              .pSemaphores = &progress, .pValues = &wanted),
                         UINT64_MAX);
    for (uint64_t value = 0; CHOSEN("counter") && value < wanted; usleep(100))
        vkGetSemaphoreCounterValue(device, progress, &value);
    destroy("buffer");
    stop_if_faulty();
    vkQueueWaitIdle(queue);
    vkDestroyFence(device, first, NULL);
}

/* The rest have no faulty form. */
static void waited(void)
{
    record();
    submit(commands, 1, VK_NULL_HANDLE);
    open_gate(1);
    if (CHOSEN("queue"))
        vkQueueWaitIdle(queue);
    if (CHOSEN("device"))
        vkDeviceWaitIdle(device);
    if (CHOSEN("later_fence")) {
        vkQueueSubmit(queue, 0, NULL, fence);
        vkWaitForFences(device, 1, &fence, VK_TRUE, UINT64_MAX);
    }
    if (CHOSEN("old_signal")) {
        for (uint64_t value = 2; value < 50; value++)
            submit(NULL, value, VK_NULL_HANDLE);
        for (uint64_t value = 0; !value; usleep(100))
            vkGetSemaphoreCounterValue(device, progress, &value);
        destroy("buffer");
        open_gate(50);
        vkQueueWaitIdle(queue);
    }
}

static void no_longer_needed(void)
{
    destroy("shader");
    record();
    /* The commands are recorded again without it, and the set's descriptor is one that no shader reads. */
    destroy("buffer");
    destroy("stored");
    buffer = make_buffer(memory);
    record();
    submit(commands, 1, fence);
    finish();
}

static void replaced(void)
{
    describe(buffer);
    record();
    submit(commands, 1, fence);
    destroy("stored");
    finish();
}

/* With flags on its bindings, a set may lose what a shader does not in fact read. */
static void bindless(void)
{
    record();
    submit(commands, 1, fence);
    destroy("stored");
    finish();
}

static void frames(void)
{
    for (uint64_t frame = 1; frame <= strtoull(choice, NULL, 10); frame++) {
        VkBuffer old = buffer;
        buffer = make_buffer(memory);
        vkDestroyBuffer(device, old, NULL);
        describe(buffer);
        record();
        open_gate(frame);
        submit(commands, frame, fence);
        vkWaitForFences(device, 1, &fence, VK_TRUE, UINT64_MAX);
        vkResetFences(device, 1, &fence);
    }
}

static void name_buffer(VkBuffer named, const char *name)
{
    PFN_vkSetDebugUtilsObjectNameEXT set_name =
        (PFN_vkSetDebugUtilsObjectNameEXT)vkGetInstanceProcAddr(instance, "vkSetDebugUtilsObjectNameEXT");
    set_name(device,
             INFO(VkDebugUtilsObjectNameInfoEXT, DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
                  .objectType = VK_OBJECT_TYPE_BUFFER, .objectHandle = (uint64_t)named, .pObjectName = name));
}

static void names(void)
{
    for (int i = 0; i < 40; i++) {
        char name[32];
        snprintf(name, sizeof name, "tile %d", i);
        VkBuffer leaked = make_buffer(NULL);
        name_buffer(leaked, "renamed");
        name_buffer(leaked, i < 30 ? choice : name);
    }
}

static void named_misuse(void)
{
    VkBuffer dead = make_buffer(NULL);
    name_buffer(dead, choice);
    name_buffer(buffer, "in flight");
    vkDestroyBuffer(device, dead, NULL);
    vkGetBufferMemoryRequirements(device, dead, &(VkMemoryRequirements){0}); /* @named_misuse */
    puts("went on");
    choice = "buffer";
    pending();
}

static void sizes(void)
{
    make_buffer(memory);
    make_image(VK_FORMAT_R8G8B8A8_UNORM, 1024, 1);
    make_image(VK_FORMAT_R16_UNORM, 64, 7);
}

static void no_memory(void)
{
    if (!make_memory(1ULL << 50))
        exit(3);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {{"pending", pending},
                                                {"recorded", recorded},
                                                {"reset", reset},
                                                {"stale", stale},
                                                {"under", under},
                                                {"told", told},
                                                {"waited", waited},
                                                {"no_longer_needed", no_longer_needed},
                                                {"replaced", replaced},
                                                {"bindless", bindless},
                                                {"frames", frames},
                                                {"names", names},
                                                {"named_misuse", named_misuse},
                                                {"sizes", sizes},
                                                {"no_memory", no_memory},
                                                {NULL, NULL}};
    const struct scenario *scenario = choose_scenario(scenarios, count, arguments);
    VkDescriptorBindingFlags flags = VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT;
    void *binding_flags =
        INFO(VkDescriptorSetLayoutBindingFlagsCreateInfo, DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO,
             .bindingCount = 1, .pBindingFlags = &flags);
    setvbuf(stdout, NULL, _IONBF, 0);
    choice = count > 3 ? arguments[3] : "";
    bool is_idle = scenario->run == bindless || scenario->run == no_longer_needed;
    scene_open(is_idle ? &idle_shader : &storing_shader, scenario->run == bindless ? binding_flags : NULL);
    scenario->run();
    destroy(NULL);
    lavapipe_close();
    return 0;
}
