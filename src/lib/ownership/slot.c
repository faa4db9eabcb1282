#include "base/error.h"

#include <caulk/ownership.h>

/* The slot changes first, since destroying the old handle may lead back to it. */
static void replace(struct caulk_slot *slot, struct caulk_slot with)
{
    struct caulk_slot old = *slot;
    *slot = with;
    if (old.handle)
        old.destroy(old.handle, old.context);
}

int caulk_slot_store(struct caulk_slot *slot, void *handle, caulk_destroy_fn *destroy, void *context)
{
    if (!slot || (handle && !destroy))
        return FAIL(CAULK_ERROR_INVALID, "the slot or the destroy function is NULL");
    replace(slot, (struct caulk_slot){handle, destroy, context});
    return 0;
}

void *caulk_slot_take(struct caulk_slot *slot)
{
    if (!slot)
        return NULL;
    void *handle = slot->handle;
    *slot = (struct caulk_slot){0};
    return handle;
}

void caulk_slot_clear(struct caulk_slot *slot)
{
    if (slot)
        replace(slot, (struct caulk_slot){0});
}
