#include "checker.h"

#include <caulk/annotate.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>

struct checker caulki_checker;
static atomic_bool known_absent;

#define FIND(name)                                                                                           \
    (caulki_checker.name = (__typeof__(caulki_checker.name))dlsym(RTLD_DEFAULT, "caulk_agent_" #name))

static void look_up(void)
{
    caulki_checker.present = FIND(allocated) && FIND(retained) && FIND(released) && FIND(reclaimed) &&
                             FIND(enter_pool) && FIND(leave_pool);
    if (!caulki_checker.present || !FIND(step))
        dlerror(); /* or the program would find this failure there */
    if (!caulki_checker.present)
        atomic_store_explicit(&known_absent, true, memory_order_relaxed);
}

/* Not a constructor, because other libraries' constructors may allocate first. */
void caulki_find_checker(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, look_up);
}

static bool watched(void)
{
    if (atomic_load_explicit(&known_absent, memory_order_relaxed))
        return false;
    caulki_find_checker();
    return caulki_checker.present;
}

void caulk_annotate_allocated(const void *pool, uintptr_t block, size_t size, enum caulk_memory memory,
                              const char *purpose, const char *key)
{
    if (watched())
        caulki_checker.allocated(pool, block, size, (int)memory, purpose, key);
}

void caulk_annotate_retained(const void *pool, uintptr_t block)
{
    if (watched())
        caulki_checker.retained(pool, block);
}

void caulk_annotate_released(const void *pool, uintptr_t block)
{
    if (watched())
        caulki_checker.released(pool, block);
}

void caulk_annotate_reclaimed(const void *pool, uintptr_t block)
{
    if (watched())
        caulki_checker.reclaimed(pool, block);
}

void caulk_annotate_enter_pool(void)
{
    if (watched())
        caulki_checker.enter_pool();
}

void caulk_annotate_leave_pool(void)
{
    if (watched())
        caulki_checker.leave_pool();
}

void caulk_annotate_step(void)
{
    if (watched() && caulki_checker.step)
        caulki_checker.step();
}
