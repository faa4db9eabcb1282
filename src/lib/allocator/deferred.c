#include "allocator/deferred.h"

#include "allocator/fences.h"
#include "base/error.h"

#include <stdlib.h>

int caulki_defer(struct source *source, struct deferrals **queues, void *stream, const struct chore *chore)
{
    while (*queues && (*queues)->stream != stream)
        queues = &(*queues)->next;
    struct deferrals *queue = *queues ? *queues : calloc(1, sizeof *queue);
    struct chore *copy = queue ? malloc(sizeof *copy) : NULL;
    if (copy)
        *copy = *chore;
    int error =
        copy ? caulki_fence_record(source, stream, &copy->fence) : FAIL_HOST_MEMORY("what is deferred");
    if (error) {
        free(copy);
        free(*queues ? NULL : queue);
        return error;
    }
    copy->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = copy;
    queue->last = copy;
    queue->stream = stream;
    *queues = queue;
    return 0;
}

/* Returns false if the chore has to stay. */
static bool take_up(struct source *source, struct chore *chore, bool anyway)
{
    if (fence_settle(source, &chore->fence) && !anyway)
        return false;
    if (chore->kind == CHORE_FREE && caulki_source_free(source, chore->memory, &chore->block) && !anyway)
        return false;
    caulki_fence_drop(source, chore->fence);
    if (chore->kind == CHORE_DESTROY)
        chores_add(source, chore);
    else
        free(chore);
    return true;
}

void caulki_deferred_collect(struct source *source, struct deferrals **queues, bool all)
{
    for (struct deferrals *queue; (queue = *queues);) {
        for (struct chore *next;
             queue->first && (next = queue->first->next, take_up(source, queue->first, all));)
            queue->first = next;
        if (queue->first) {
            queues = &queue->next;
        } else {
            *queues = queue->next;
            free(queue);
        }
    }
}
