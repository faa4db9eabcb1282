#include "analysis/checks/strays.h"

#include "analysis/verdict/findings.h"
#include "analysis/verdict/suppressions.h"

/* A process that uses no device at all is only asking what there is, and one that runs may yet use this. */
void strays_find(struct examination *examination)
{
    struct recording *recording = examination->recording;
    uint64_t used = recording->header.devices_used;
    if (!used || examination->process->state == STATE_RUNNING)
        return;
    for (rec_ref ref = 0; (ref = recording_next(recording, REC_DEVICE, ref));) {
        const struct rec_device *device = recording_device(recording, ref);
        if (!device || used >> device->number % 64 & 1)
            continue;
        struct finding like = {.kind = FINDING_LEAK,
                               .severity = SEVERITY_WARNING,
                               .api = examination_text(examination, device->api),
                               .type = "context",
                               .is_stray = true,
                               .device = device->number};
        struct counted_stack counted = {examination_stack(examination, device->stack), 1, 0};
        if (counted.stack && like.api &&
            !suppressions_apply(examination->settings->suppressions, &like, counted))
            findings_count(examination->verdict, &like, counted, examination_process(examination));
    }
}
