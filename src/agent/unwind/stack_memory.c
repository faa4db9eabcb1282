#include "agent/unwind/stack_memory.h"

#include "agent/os/host.h"
#include "bare/compiler.h"

/* Beyond this a stack is treated as a foreign one, which is only slower. */
#define LARGEST_STACK (256UL << 20)

void stack_memory_start(struct stack_memory *memory)
{
    uintptr_t top = host_stack_top();
    memory->start = top;
    memory->low = page_of(top);
    memory->top = memory->low + CPU_PAGE_MIN;
    memory->floor = top - MIN(top, LARGEST_STACK);
}

void stack_memory_extend(struct stack_memory *memory, uintptr_t sp)
{
    /* Upward, because reading below the main thread's stack would make it grow. */
    for (uintptr_t page = page_of(sp); page < memory->low; page += CPU_PAGE_MIN) {
        if (!sys_readable(page)) {
            memory->floor = page + CPU_PAGE_MIN;
            return;
        }
    }
    memory->low = page_of(sp);
}

/* Beyond a few pages, a walk needs fewer system calls. */
APART bool stack_memory_probe(uintptr_t first, uintptr_t last)
{
    enum { PAGES_MAX = 8 };
    bool readable = last - first < PAGES_MAX * CPU_PAGE_MIN;
    for (uintptr_t page = page_of(last); readable && page > first; page -= CPU_PAGE_MIN)
        readable = sys_readable(page);
    return readable;
}
