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

const struct run_note *run_find_note(const struct run_header *run, enum run_note_kind kind)
{
    for (const struct run_note *note = run->notes; note < run->notes + RUN_NOTES; note++)
        if (load_acquire(&note->kind) == kind)
            return note;
    return NULL;
}

static bool lists(const struct run_note *note, const char *name)
{
    for (size_t at = 0; at < sizeof note->subject - 1; at += strlen(note->subject + at) + 1)
        if (strcmp(note->subject + at, name) == 0)
            return true;
    return false;
}

static bool add_name(struct run_note *note, const char *name, size_t spare)
{
    int32_t size = (int32_t)strlen(name) + 1;
    int32_t used;
    do {
        used = load_acquire(&note->error);
        if (used < 0 || (size_t)used + (size_t)size + spare > sizeof note->subject)
            return false;
    } while (!compare_swap(&note->error, used, used + size));
    memcpy(note->subject + used, name, (size_t)size);
    return true;
}

void run_note_unanswered(struct run_header *run, const char *name)
{
    enum { NOTES_MAX = 12 };
    struct run_note *last = NULL;
    unsigned count = 0;
    for (struct run_note *note = run->notes; note < run->notes + RUN_NOTES; note++) {
        if (load_acquire(&note->kind) != NOTE_UNANSWERED)
            continue;
        if (lists(note, name))
            return;
        last = note;
        count++;
    }
    if (last && add_name(last, name, sizeof RUN_MORE_NAMES))
        return;
    if (count < NOTES_MAX)
        run_note(run, NOTE_UNANSWERED, name, (int)strlen(name) + 1);
    else if (!lists(last, RUN_MORE_NAMES))
        add_name(last, RUN_MORE_NAMES, 0);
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
