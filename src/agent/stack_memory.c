#include "agent/stack_memory.h"

#include "bare/compiler.h"

#include <pthread.h>

/* Beyond this a stack is treated as a foreign one, which is only slower. */
#define LARGEST_STACK (256UL << 20)

extern void *main_stack_end __asm__("__libc_stack_end");

void stack_memory_start(struct stack_memory *memory, bool is_main_thread)
{
    /* glibc keeps a thread's descriptor at the top of its stack. pthread_getattr_np would call malloc. */
    uintptr_t top = is_main_thread ? (uintptr_t)main_stack_end : (uintptr_t)pthread_self();
    memory->start = top;
    memory->low = page_of(top);
    memory->top = memory->low + CPU_PAGE_SIZE;
    memory->floor = top - MIN(top, LARGEST_STACK);
}

void stack_memory_extend(struct stack_memory *memory, uintptr_t sp)
{
    /* Upward, because reading below the main thread's stack would make it grow. */
    for (uintptr_t page = page_of(sp); page < memory->low; page += CPU_PAGE_SIZE) {
        if (!sys_readable(page)) {
            memory->floor = page + CPU_PAGE_SIZE;
            return;
        }
    }
    memory->low = page_of(sp);
}
