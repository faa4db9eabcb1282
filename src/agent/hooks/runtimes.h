/* The language runtimes that the agent calls into, as the auditor finds them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct python_runtime {
    uint32_t module_serial; /* 0 if no CPython is loaded */
    uint32_t minor_version; /* 0 if its structures are not those of a release that has the GIL */
    bool only_interprets;   /* the module holds nothing of the user's */
    void *(*thread_state)(void);
    int (*is_finalizing)(void);
};

/* Apple's runtime and GNU's share all of these but the last. */
#define OBJC_FUNCTIONS(each)                                                                                 \
    each(int, objc_getClassList, void **, int) each(void *, objc_lookUpClass, const char *)                  \
        each(void *, sel_registerName, const char *) each(const char *, class_getName, void *)               \
            each(void *, class_getSuperclass, void *) each(void *, class_getInstanceMethod, void *, void *)  \
                each(signed char, class_addMethod, void *, void *, uintptr_t, const char *)                  \
                    each(uintptr_t, method_getImplementation, void *)                                        \
                        each(uintptr_t, method_setImplementation, void *, uintptr_t)                         \
                            each(const char *, method_getTypeEncoding, void *)                               \
                                each(void *, object_getClass, void *)

struct objc_runtime {
    bool found;
/* NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is being declared */
#define OBJC_MEMBER(result, name, ...) result (*name)(__VA_ARGS__);
    OBJC_FUNCTIONS(OBJC_MEMBER)
};
