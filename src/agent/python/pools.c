/* How the guest tells the checker of a framework's steps, and of the blocks of its pools. */
#include "agent/handles/service.h"
#include "agent/handles/work.h"
#include "agent/python/guest.h"

enum row { ROW_TOOK, ROW_RETURNED, ROW_ENTER, ROW_LEAVE, ROWS };

/* Where a type object has its tp_dealloc, in words. It has never moved. */
enum { DEALLOCATOR_SLOT = 6 };

typedef void deallocator(void *object);

static void do_nothing(void)
{
}

static const struct rule *rules[ROWS];

/* Calls one of the rows in pools.api and caulk.api, as if some library exported it. */
static void tell(enum row row, void *block, uint64_t size, const char *pool)
{
    static const char *const names[ROWS] = {"caulk_python_took", "caulk_python_returned",
                                            "caulk_agent_enter_pool", "caulk_agent_leave_pool"};
    static uintptr_t stubs[ROWS];
    if (!rules[row] && (rules[row] = rules_find(&agent_link.cache, names[row], 0)))
        stubs[row] = link_hook(&agent_link, rules[row], names[row], (uintptr_t)do_nothing, false);
    if (stubs[row])
        ((void (*)(void *, uint64_t, const char *))stubs[row])(block, size, pool);
}

static APART void add_alias(uint64_t value, void *block)
{
    struct thread *thread = thread_if_ready();
    if (!thread)
        return;
    GUARD_RAISE();
    service_add_alias(thread->process, value, (uintptr_t)block,
                      agent_link.effects[rules[ROW_TOOK]->first_effect].type);
    guard_drop();
}

static void *took(void *module, void *arguments)
{
    (void)module;
    void *block;
    unsigned long long size;
    unsigned long long value;
    const char *pool;
    if (!PYTHON.PyArg_ParseTuple(arguments, "OKKs", &block, &size, &value, &pool))
        return NULL;
    tell(ROW_TOOK, block, size, pool);
    if (value && rules[ROW_TOOK])
        add_alias(value, block);
    return python_none();
}

static void *returned(void *module, void *arguments)
{
    (void)module;
    void *block;
    if (!PYTHON.PyArg_ParseTuple(arguments, "O", &block))
        return NULL;
    tell(ROW_RETURNED, block, 0, NULL);
    return python_none();
}

/* In C, so that no exception can come between the call and the end of the bracket. */
static void *in_pool(void *module, void *arguments)
{
    (void)module;
    void *function;
    void *positional;
    void *keywords;
    if (!PYTHON.PyArg_ParseTuple(arguments, "OOO", &function, &positional, &keywords))
        return NULL;
    tell(ROW_ENTER, NULL, 0, NULL);
    void *result = PYTHON.PyObject_Call(function, positional, keywords);
    tell(ROW_LEAVE, NULL, 0, NULL);
    return result;
}

/* A subclass comes here too, so it is the function and not the object that tells which original is meant. */
static deallocator *originals[3];

#define DEALLOCATOR(number)                                                                                  \
    static void deallocate_##number(void *object)                                                            \
    {                                                                                                        \
        tell(ROW_RETURNED, object, 0, NULL);                                                                 \
        originals[number](object);                                                                           \
    }

DEALLOCATOR(0)
DEALLOCATOR(1)
DEALLOCATOR(2)

/* These types can have no weak references, and their libraries would call no __del__. */
static void *watch(void *module, void *arguments)
{
    (void)module;
    static deallocator *const substitutes[COUNT_OF(originals)] = {deallocate_0, deallocate_1, deallocate_2};
    static size_t used;
    deallocator **type;
    if (!PYTHON.PyArg_ParseTuple(arguments, "O", &type))
        return NULL;
    if (used == COUNT_OF(originals))
        return PYTHON.Py_BuildValue("i", false);
    originals[used] = type[DEALLOCATOR_SLOT];
    type[DEALLOCATOR_SLOT] = substitutes[used++];
    return PYTHON.Py_BuildValue("i", true);
}

static void end_inferred_step(void *thread)
{
    work_end_step(thread, STEP_INFERRED);
}

static void *infer_step(void *module, void *arguments)
{
    (void)module;
    (void)arguments;
    struct thread *thread = thread_if_ready();
    if (thread)
        guard_run(end_inferred_step, thread);
    return python_none();
}

struct python_method pool_methods[] = {
    {"took", took, PYTHON_TAKES_TUPLE, NULL},
    {"returned", returned, PYTHON_TAKES_TUPLE, NULL},
    {"in_pool", in_pool, PYTHON_TAKES_TUPLE, NULL},
    {"watch", watch, PYTHON_TAKES_TUPLE, NULL},
    {"infer_step", infer_step, PYTHON_TAKES_TUPLE, NULL},
    {0},
};
