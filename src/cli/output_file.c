#include "cli/output_file.h"

#include "base/fail.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool output_file_is_stream(const char *name)
{
    struct stat status;
    return strcmp(name, "-") == 0 || strncmp(name, "/dev/fd/", 8) == 0 || strncmp(name, "/dev/std", 8) == 0 ||
           strncmp(name, "/proc/", 6) == 0 ||
           (stat(name, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

/* One file is written at a time. Should caulk give up meanwhile, it leaves nothing behind. */
static const char *unfinished;

static void remove_unfinished(void)
{
    if (unfinished)
        unlink(unfinished);
}

static void watch_over(const char *temporary)
{
    static bool is_watching;
    is_watching = is_watching || atexit(remove_unfinished) == 0;
    unfinished = temporary;
}

static FILE *open_temporary(struct output_file *file)
{
    struct stat status;
    char *resolved = realpath(file->name, NULL);
    file->path = resolved ? resolved : copy_text(file->name);
    bool exists = stat(file->path, &status) == 0;
    if (exists && S_ISDIR(status.st_mode)) {
        errno = EISDIR;
        return NULL;
    }
    if (exists && access(file->path, W_OK) != 0)
        return NULL;
    mode_t mask = umask(0);
    umask(mask);
    file->temporary = format("%s.XXXXXX", file->path);
    int fd = mkostemp(file->temporary, O_CLOEXEC);
    if (fd < 0)
        return NULL;
    watch_over(file->temporary);
    fchmod(fd, exists ? status.st_mode & 0777 : 0666 & ~mask);
    return fdopen(fd, "w");
}

static bool finish(struct output_file *file, bool succeeded)
{
    if (!succeeded)
        complain("cannot write %s: %s", file->name, strerror(errno));
    unfinished = NULL;
    free(file->path);
    free(file->temporary);
    return succeeded;
}

bool output_file_open(struct output_file *file, const char *name)
{
    *file = (struct output_file){.name = name};
    if (strcmp(name, "-") == 0)
        file->stream = fdopen(dup(STDOUT_FILENO), "w");
    else
        file->stream = output_file_is_stream(name) ? fopen(name, "ae") : open_temporary(file);
    return file->stream || finish(file, false);
}

bool output_file_close(struct output_file *file)
{
    bool written = fflush(file->stream) == 0 && !ferror(file->stream);
    written &= fclose(file->stream) == 0;
    if (file->temporary && !(written && rename(file->temporary, file->path) == 0)) {
        int error = errno;
        unlink(file->temporary);
        errno = error;
        written = false;
    }
    return finish(file, written);
}

void output_file_check(const char *name)
{
    struct output_file file;
    if (output_file_is_stream(name))
        return;
    if (!output_file_open(&file, name))
        exit(STATUS_CAULK_FAILED);
    fclose(file.stream);
    if (file.temporary)
        unlink(file.temporary);
    finish(&file, true);
}
