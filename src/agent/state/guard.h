/*
 * Marks where the agent's own code runs, so that a signal's handler can neither enter it again nor hang the
 * program by never coming back.
 *
 * The code that such a handler interrupted may hold locks, over records that are half changed. So nobody
 * takes those over. The recording is abandoned as it stands, and whoever waits for a lock gives up its own
 * work too.
 */
#pragma once

#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>

/* On x86-64, libc's may be a sanitizer's, which would change the program's vector registers. */
#ifdef __x86_64__
typedef void *way_out_t[5];
#define way_out_set(way) __builtin_setjmp(way)
#define way_out_take(way) __builtin_longjmp(way, 1)
#else
typedef jmp_buf way_out_t;
#define way_out_set(way) _setjmp(way)
#define way_out_take(way) _longjmp(way, 1)
#endif

/* NULL outside the agent. */
extern __thread void *guard_way_out __attribute__((tls_model("initial-exec"), visibility("hidden")));

static inline bool guard_is_up(void)
{
    return guard_way_out != NULL;
}

static inline void guard_set(void *way_out)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    guard_way_out = way_out;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static inline void guard_drop(void)
{
    guard_set(NULL);
}

/* The guard must be down, and guard_drop must follow. If the work is given up, the function returns `value`.
 */
#define GUARD_RAISE(value)                                                                                   \
    way_out_t way_out;                                                                                       \
    if (way_out_set(way_out)) {                                                                              \
        guard_drop();                                                                                        \
        return value;                                                                                        \
    }                                                                                                        \
    guard_set(way_out)

/* The same around a function. Returns false if that was given up, or if the guard is already up. */
bool guard_run(void (*work)(void *), void *data);

/* Setting a way out costs as much as a shortcut's work, so code that never waits for a lock has none. */
#define GUARD_IN_HASTE ((void *)1)

/* Lets such code call a function that may wait. Returns false if that was given up. */
bool guard_allow_waiting(void (*work)(void *), void *data);

/* The thread exits, jumps or waits for another. In a handler that interrupted the agent, that ends it. */
void guard_note_departure(void);
