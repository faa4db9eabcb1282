#include "agent/state/guard.h"

#include "agent/state/process.h"

/* A holder may be held up by a disk or by the scheduler. Naps are counted, so a debugger's stop is one. */
enum { SPINS = 200, YIELDS = 10, NAP_NANOSECONDS = 20000, LONG_NAP_NANOSECONDS = 1000000, NAPS_MAX = 15000 };

__thread void *guard_way_out __attribute__((tls_model("initial-exec")));

APART bool guard_run(void (*work)(void *), void *data)
{
    if (guard_is_up())
        return false;
    GUARD_RAISE(false);
    work(data);
    guard_drop();
    return true;
}

APART bool guard_allow_waiting(void (*work)(void *), void *data)
{
    GUARD_RAISE(false);
    work(data);
    guard_set(GUARD_IN_HASTE);
    return true;
}

void guard_note_departure(void)
{
    if (guard_is_up())
        process_abandon();
}

COLD void lock_wait(lock_t *lock)
{
    for (unsigned tries = 0, naps = 0; load_relaxed(lock) || !lock_try(lock); tries += tries < UINT16_MAX) {
        if (tries < SPINS) {
            cpu_relax();
        } else if (tries < SPINS + YIELDS) {
            sys_yield();
        } else if (guard_is_up() && (naps >= NAPS_MAX || load_acquire(&process_page.is_abandoned))) {
            process_abandon();
            way_out_take(guard_way_out);
        } else {
            /* Yielding never lets a holder of lower priority run. */
            naps += sys_sleep(naps < SPINS ? NAP_NANOSECONDS : LONG_NAP_NANOSECONDS);
        }
    }
}
