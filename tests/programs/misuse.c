/* Misuse on PoCL, lavapipe and the widget library, and correct code that resembles it. */
#include "lavapipe.h"
#include "pocl.h"
#include "scenario.h"
#include "widget.h"

#include <sys/wait.h>
#include <unistd.h>

/* A driver may survive misuse or not, so these end right after it. */
static void end_now(void)
{
    if (!fixed)
        _exit(0);
}

static cl_mem buffer(void)
{
    return clCreateBuffer(context, CL_MEM_READ_WRITE, 4096, NULL, NULL); /* @buffer */
}

static void cl_double_release(void)
{
    pocl_open();
    cl_mem memory = buffer();
    if (fixed)
        clRetainMemObject(memory);
    clReleaseMemObject(memory); /* @first_release */
    clReleaseMemObject(memory); /* @cl_double_release */
    end_now();
    pocl_close();
}

static void cl_use_after_release(void)
{
    size_t size;
    pocl_open();
    cl_mem memory = buffer();
    if (!fixed)
        clReleaseMemObject(memory);
    clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof size, &size, NULL); /* @cl_use_after_release */
    end_now();
    clReleaseMemObject(memory);
    pocl_close();
}

static void ask_status(cl_event event, cl_int status, void *unused)
{
    CHECK(!unused && clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL) ==
                         CL_SUCCESS);
}

static void cl_kept_alive_by_others(void)
{
    cl_buffer_region region = {0, 128};
    cl_event marker;
    size_t size;
    pocl_open();
    cl_mem whole = buffer();
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
    clReleaseMemObject(whole);
    clGetMemObjectInfo(part, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &whole, NULL);
    CHECK(clGetMemObjectInfo(whole, CL_MEM_SIZE, sizeof size, &size, NULL) == CL_SUCCESS && size == 4096);
    clRetainMemObject(whole);
    clReleaseMemObject(whole);
    clReleaseMemObject(part);

    clReleaseContext(context);
    cl_event gate = clCreateUserEvent(context, NULL);
    clEnqueueMarkerWithWaitList(queue, 1, &gate, &marker);
    clSetEventCallback(marker, CL_COMPLETE, ask_status, NULL);
    clReleaseEvent(marker);
    clSetUserEventStatus(gate, CL_COMPLETE);
    clFinish(queue);
    clReleaseEvent(gate);
    clReleaseCommandQueue(queue);
    clReleaseDevice(cl_device);
}

static void vk_wrong_device(void)
{
    VkBuffer made;
    lavapipe_open();
    VkInstance first_instance = instance;
    VkDevice first = device;
    vkCreateBuffer(first, &buffer_info, NULL, &made);
    lavapipe_open();
    vkDestroyBuffer(fixed ? first : device, made, NULL); /* @vk_wrong_device */
    end_now();
    lavapipe_close();
    vkDestroyDevice(first, NULL);
    vkDestroyInstance(first_instance, NULL);
}

static void vk_after_teardown(void)
{
    VkBuffer made;
    lavapipe_open();
    vkCreateBuffer(device, &buffer_info, NULL, &made);
    if (!fixed)
        vkDestroyDevice(device, NULL);
    vkDestroyBuffer(device, made, NULL); /* @vk_after_teardown */
    end_now();
    lavapipe_close();
}

static void vk_wrong_function(void)
{
    VkBuffer made;
    lavapipe_open();
    vkCreateBuffer(device, &buffer_info, NULL, &made);
    if (!fixed)
        vkDestroyBufferView(device, (VkBufferView)made, NULL); /* @vk_wrong_function */
    end_now();
    vkDestroyBuffer(device, made, NULL);
    lavapipe_close();
}

static void reused_address(void)
{
    widget_t stale = widget_open("first"); /* @first_owner */
    widget_destroy(stale);
    widget_t fresh = widget_open("second"); /* @second_owner */
    if (!fixed)
        widget_destroy(stale); /* @stale_release */
    widget_destroy(fresh);     /* @reused_address */
}

static void long_ago(void)
{
    widget_t early = widget_open("early");
    widget_t busy = widget_open("busy");
    widget_destroy(early);
    widget_destroy(busy);
    for (int i = 0; i < 100000; i++)
        widget_destroy(widget_open("churn"));
    for (int i = 0; i < 3 && !fixed; i++)
        widget_draw(early, 1); /* @long_ago */
}

static void unknown_release(void)
{
    static long foreign[4] = {0, 100};
    widget_t widget = widget_open("known");
    if (fixed && fork() == 0) {
        widget_destroy(widget_open("child"));
        widget_retain(widget);
        widget_destroy(widget);
        widget_destroy(widget);
        exit(0);
    }
    wait(NULL);
    widget_destroy(widget);
    widget_destroy(fixed ? NULL : (widget_t)foreign); /* @unknown_release */
}

static widget_t novelty(void)
{
    return ((widget_t(*)(const char *))widget_function("widget_make_novelty"))("new");
}

/* A function without a row cannot have brought back another API's handle, or one that died after it. */
static void beside_unknown_function(void)
{
    pocl_open();
    widget_destroy(novelty());
    cl_mem memory = buffer();
    widget_t widget = widget_open("");
    clReleaseMemObject(memory);
    widget_destroy(widget);
    widget_draw(widget, 0);
    widget_destroy(novelty());
    clGetMemObjectInfo(memory, CL_MEM_SIZE, 0, NULL, NULL);
    end_now();
}

static void revived_by_unknown_function(void)
{
    widget_t widget = widget_open("");
    widget_destroy(widget);
    CHECK(novelty() == widget);
    widget_draw(widget, 0);
    widget_destroy(widget);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {{"cl_double_release", cl_double_release},
                                                {"cl_use_after_release", cl_use_after_release},
                                                {"cl_kept_alive_by_others", cl_kept_alive_by_others},
                                                {"vk_wrong_device", vk_wrong_device},
                                                {"vk_after_teardown", vk_after_teardown},
                                                {"vk_wrong_function", vk_wrong_function},
                                                {"reused_address", reused_address},
                                                {"long_ago", long_ago},
                                                {"unknown_release", unknown_release},
                                                {"beside_unknown_function", beside_unknown_function},
                                                {"revived_by_unknown_function", revived_by_unknown_function},
                                                {NULL, NULL}};
    choose_scenario(scenarios, count, arguments)->run();
    return 0;
}
