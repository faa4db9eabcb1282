#include "agent/audit/languages.h"

#include "bare/text.h"

/* Py_Version is there from 3.11 on, and Py_NewRef from 3.10. */
static uint32_t python_minor_version(const struct image *image)
{
    enum { RELEASE_CANDIDATE = 0xc };
    bool free_threaded = image_address(image, "_Py_DecRefShared");
    bool traces_references = image_address(image, "_Py_ForgetReference");
    const unsigned long *version = (const unsigned long *)image_address(image, "Py_Version");
    if (free_threaded || traces_references)
        return 0;
    if (!version)
        return image_address(image, "Py_NewRef") ? 10 : 0;
    return *version >> 24 == 3 && (*version >> 4 & 0xf) >= RELEASE_CANDIDATE ? *version >> 16 & 0xff : 0;
}

static void find_python(struct python_runtime *python, const struct image *image, const struct module *module,
                        const char *name)
{
    uintptr_t thread_state = image_address(image, "PyGILState_GetThisThreadState");
    if (!thread_state)
        return;
    uintptr_t is_finalizing = image_address(image, "Py_IsFinalizing");
    if (!is_finalizing)
        is_finalizing = image_address(image, "_Py_IsFinalizing");
    const char *file = text_after_last(name, "/");
    python->only_interprets = text_after_last(file ? file : name, "python");
    python->thread_state = (void *(*)(void))thread_state;
    python->is_finalizing = (int (*)(void))is_finalizing;
    python->minor_version = is_finalizing ? python_minor_version(image) : 0;
    store_release(&python->module_serial, module->serial);
}

static void find_objc(struct objc_runtime *objc, const struct image *image)
{
    if (!image_address(image, "objc_getClassList"))
        return;
    unsigned missing = 0;
#define OBJC_FIND(result, name, ...)                                                                         \
    objc->name = (__typeof__(objc->name))image_address(image, #name);                                        \
    missing += !objc->name;
    OBJC_FUNCTIONS(OBJC_FIND)
    store_release(&objc->found, missing == !objc->object_getClass);
}

void languages_find(struct link *link, const struct image *image, const struct module *module,
                    const char *name)
{
    /* A second Python would be a library's private copy. */
    bool has_python = false;
    for (uint32_t i = 0; link->python.module_serial && i < link->module_count; i++)
        has_python |= link->modules[i].serial == link->python.module_serial;
    if (!has_python)
        find_python(&link->python, image, module, name);
    find_objc(&link->objc, image);
}
