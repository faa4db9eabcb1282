#include "agent/state/errands.h"

#include "agent/hooks/link.h"
#include "agent/os/foreign.h"

static unsigned waiting;
static uint32_t attached_serial; /* of the latest module at that time */

static int take_errands(void *unused)
{
    (void)unused;
    return errands_run(__atomic_exchange_n(&waiting, 0, __ATOMIC_ACQ_REL));
}

static uintptr_t add_pending_call(void *unused)
{
    (void)unused;
    return agent_link.python.Py_AddPendingCall(take_errands, NULL) == 0;
}

COLD void errands_ask(enum errand errand)
{
    if (!agent_link.python.exception || __atomic_fetch_or(&waiting, errand, __ATOMIC_ACQ_REL))
        return;
    if (!call_foreign(add_pending_call, NULL))
        store_release(&waiting, 0);
}

void errands_ask_if_due(void)
{
    uint32_t serial = load_relaxed(&agent_link.last_serial);
    if (__atomic_exchange_n(&attached_serial, serial, __ATOMIC_RELAXED) != serial)
        errands_ask(ERRAND_ATTACH);
}

void errands_want_another(void)
{
    store_relaxed(&attached_serial, 0);
}
