/* The checker's agent, whose functions are in the process only under `caulk run`. */
#pragma once

#include "base/error.h"

struct checker {
    bool present; /* and then so is every function but `step` */
    void (*allocated)(const void *pool, uintptr_t block, size_t size, int memory, const char *purpose,
                      const char *key);
    void (*retained)(const void *pool, uintptr_t block);
    void (*released)(const void *pool, uintptr_t block);
    void (*reclaimed)(const void *pool, uintptr_t block);
    void (*enter_pool)(void);
    void (*leave_pool)(void);
    void (*step)(void);
};

/* Valid once caulki_find_checker has returned, which it has if there is an allocator. */
extern struct checker caulki_checker;

void caulki_find_checker(void);

#define TELL_CHECKER(call) (UNLIKELY(caulki_checker.present) ? caulki_checker.call : (void)0)
