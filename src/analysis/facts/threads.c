#include "analysis/facts/threads.h"

#include "base/memory.h"

struct threads threads_of(struct recording *recording)
{
    struct threads threads = {0};
    uint64_t latest = 0;
    for (rec_ref ref = 0; (ref = recording_next(recording, REC_THREAD, ref));) {
        struct rec_thread thread;
        if (!recording_thread(recording, ref, &thread))
            continue;
        threads.last_upload = MAX(threads.last_upload, thread.prepared);
        if (thread.serial && thread.in_call && thread.clock >= latest) {
            threads.in_call = thread.in_call;
            latest = thread.clock;
        }
        if (thread.serial)
            map_set(&threads.living, thread.serial, 0, true);
    }
    return threads;
}

void threads_free(struct threads *threads)
{
    map_clear(&threads->living);
}

bool threads_creator_has_ended(struct threads *threads, const struct rec_handle *handle)
{
    return !map_get(&threads->living, handle->thread, 0);
}
