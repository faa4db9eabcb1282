#include "analysis/facts/threads.h"

#include "base/memory.h"

struct crowd crowd_of(struct recording *recording)
{
    struct crowd crowd = {0};
    for (rec_ref ref = 0; (ref = recording_next(recording, REC_THREAD, ref));) {
        struct rec_thread thread;
        if (!recording_thread(recording, ref, &thread))
            continue;
        crowd.last_upload = MAX(crowd.last_upload, thread.prepared);
        if (thread.serial)
            map_set(&crowd.living, thread.serial, 0, true);
    }
    return crowd;
}

void crowd_free(struct crowd *crowd)
{
    map_clear(&crowd->living);
}

bool crowd_has_left(struct crowd *crowd, const struct rec_handle *handle)
{
    return !map_get(&crowd->living, handle->thread, 0);
}
