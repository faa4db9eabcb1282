#include "recording/run.h"

#include "bare/compiler.h"
#include "bare/sys.h"
#include "bare/text.h"

#include <string.h>

void run_note(struct run_header *run, enum run_note_kind kind, const char *subject, int error)
{
    uint32_t count = load_acquire(&run->note_count);
    if (count > RUN_NOTES)
        return;
    for (uint32_t i = 0; i < count; i++) {
        const struct run_note *note = &run->notes[i];
        if (load_acquire(&note->kind) == kind &&
            strncmp(note->subject, subject, sizeof note->subject - 1) == 0)
            return;
    }
    uint32_t index = fetch_add(&run->note_count, 1);
    if (index >= RUN_NOTES)
        return;
    struct run_note *note = &run->notes[index];
    note->error = error;
    text_append(note->subject, sizeof note->subject, subject);
    store_release(&note->kind, kind);
}

uint64_t run_pid_namespace(void)
{
    return sys_describe("/proc/self/ns/pid").inode;
}
