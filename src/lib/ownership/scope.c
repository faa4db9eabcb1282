/* A scope is a stack of slots: the first few inside it, and the rest on the heap. */
#include "base/error.h"

#include <caulk/ownership.h>
#include <stdlib.h>
#include <string.h>

static struct caulk_slot *slot_at(struct caulk_scope *scope, size_t place)
{
    return place < CAULK_SCOPE_INLINE ? &scope->first[place] : &scope->spill[place - CAULK_SCOPE_INLINE];
}

static int make_room(struct caulk_scope *scope)
{
    if (scope->count < CAULK_SCOPE_INLINE + scope->spill_capacity)
        return 0;
    size_t capacity = 2 * scope->spill_capacity + CAULK_SCOPE_INLINE;
    struct caulk_slot *spill = realloc(scope->spill, capacity * sizeof *spill);
    if (!spill)
        return FAIL_HOST_MEMORY("a scope to grow");
    scope->spill = spill;
    scope->spill_capacity = capacity;
    return 0;
}

/* A retained handle can be owned more than once. This passes over the newest `skip` of them. */
static bool find(struct caulk_scope *scope, const void *handle, size_t skip, size_t *place)
{
    for (*place = scope->count; (*place)-- > 0;)
        if (slot_at(scope, *place)->handle == handle && skip-- == 0)
            return true;
    return false;
}

static struct caulk_slot remove_at(struct caulk_scope *scope, size_t place)
{
    struct caulk_slot removed = *slot_at(scope, place);
    for (scope->count--; place < scope->count; place++)
        *slot_at(scope, place) = *slot_at(scope, place + 1);
    return removed;
}

int caulk_scope_own(struct caulk_scope *scope, void *handle, caulk_destroy_fn *destroy, void *context)
{
    return caulk_scope_own_container(scope, handle, destroy, context, NULL, 0);
}

/* The array's type is the caller's, so it cannot be read as an array of void pointers. */
static void *member_at(const void *members, size_t i)
{
    void *member;
    memcpy(&member, (const char *)members + i * sizeof member, sizeof member);
    return member;
}

int caulk_scope_own_container(struct caulk_scope *scope, void *container, caulk_destroy_fn *destroy,
                              void *context, const void *members, size_t count)
{
    if (!scope || !destroy || (count && !members))
        return FAIL(CAULK_ERROR_INVALID, "the scope, the destroy function or the array of members is NULL");
    if (!container)
        return 0;
    size_t place;
    bool frees_a_slot = false;
    for (size_t i = 0; i < count; i++) {
        void *member = member_at(members, i);
        size_t repeats = 0;
        for (size_t earlier = 0; earlier < i; earlier++)
            repeats += member_at(members, earlier) == member;
        if (member && !find(scope, member, repeats, &place))
            return FAIL(CAULK_ERROR_NOT_FOUND, "member %zu, %p, is not the scope's to give", i, member);
        frees_a_slot |= member != NULL;
    }
    int error = frees_a_slot ? 0 : make_room(scope);
    if (error)
        return error;
    for (size_t i = 0; i < count; i++)
        if (find(scope, member_at(members, i), 0, &place))
            remove_at(scope, place);
    *slot_at(scope, scope->count++) = (struct caulk_slot){container, destroy, context};
    return 0;
}

int caulk_scope_move(struct caulk_scope *scope, const void *handle, struct caulk_scope *to)
{
    if (!scope)
        return FAIL(CAULK_ERROR_INVALID, "the scope is NULL");
    if (!handle)
        return 0;
    size_t place;
    if (!find(scope, handle, 0, &place))
        return FAIL(CAULK_ERROR_NOT_FOUND, "%p is not the scope's to give", handle);
    int error = to ? make_room(to) : 0;
    if (error)
        return error;
    struct caulk_slot moved = remove_at(scope, place);
    if (to)
        *slot_at(to, to->count++) = moved;
    return 0;
}

void caulk_scope_close(struct caulk_scope *scope)
{
    if (!scope)
        return;
    while (scope->count)
        caulk_slot_clear(slot_at(scope, --scope->count));
    free(scope->spill);
    scope->spill = NULL;
    scope->spill_capacity = 0;
}
