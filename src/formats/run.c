#include "formats/run.h"

#include "bare/compiler.h"
#include "bare/porter.h"
#include "bare/sys.h"
#include "bare/text.h"

#include <errno.h>
#include <fcntl.h>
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

void run_note_program(struct run_header *run, enum program_kind kind, const char *name)
{
    static const uint8_t notes[] = {
        [PROGRAM_STATIC] = NOTE_STATIC_PROGRAM,         [PROGRAM_FOREIGN] = NOTE_FOREIGN_PROGRAM,
        [PROGRAM_PRIVILEGED] = NOTE_PRIVILEGED_PROGRAM, [PROGRAM_PROTECTED] = NOTE_PROTECTED_PROGRAM,
        [PROGRAM_HARDENED] = NOTE_HARDENED_PROGRAM,     [PROGRAM_UNFIT] = NOTE_UNFIT_PROGRAM};
    if (kind != PROGRAM_ORDINARY)
        run_note(run, notes[kind], name, 0);
}

int run_open(const char *path, int flags)
{
    int fd = sys_open(path, flags);
    if (fd != -EACCES && fd != -EPERM && fd != -ENOENT && fd != -ENOTDIR && fd != -EROFS)
        return fd;
    int given = porter_ask(path, (flags & O_CREAT) != 0);
    return given >= 0 || given == -EEXIST ? given : fd;
}

uint64_t run_pid_namespace(void)
{
    return sys_describe("/proc/self/ns/pid").inode;
}
