/* Finds the very file that ran: where it was, or in the folders of --binaries. */
#include "symbols/binary.h"

#include <fcntl.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A copy need not have kept its time. */
static bool is_file_that_ran(int fd, const struct rec_module *identity, bool is_copy)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    if (identity->build_id_size)
        return binary_has_build_id(fd, identity);
    uint64_t modified = (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec;
    return (uint64_t)status.st_size == identity->file_size && (is_copy || modified == identity->modified);
}

/* Takes `candidate`. */
static int try_file(const struct binary *binary, char *candidate, bool is_copy, char **path)
{
    int fd = open(candidate, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd >= 0 && is_file_that_ran(fd, &binary->identity, is_copy)) {
        *path = candidate;
        return fd;
    }
    if (fd >= 0)
        close(fd);
    free(candidate);
    return -1;
}

/* Any file whose name begins as the binary's does, such as "app.debug" or "libx.so.1.2". */
static int search_tree(const struct binary *binary, char *folder, char **path)
{
    const char *name = file_name(binary->path);
    FTS *tree =
        fts_open((char *[]){folder, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_XDEV, NULL);
    int fd = -1;
    for (const FTSENT *entry; tree && fd < 0 && (entry = fts_read(tree));)
        if ((entry->fts_info == FTS_F || entry->fts_info == FTS_SL) &&
            (strncmp(entry->fts_name, name, strlen(name)) == 0 ||
             (entry->fts_level <= 1 && *binary->build_id)))
            fd = try_file(binary, copy_text(entry->fts_path), true, path);
    if (tree)
        fts_close(tree);
    return fd;
}

static int search_folder(const struct binary *binary, char *folder, char **path)
{
    const char *id = binary->build_id;
    int fd =
        *id ? try_file(binary, format("%s/.build-id/%.2s/%s.debug", folder, id, id + 2), true, path) : -1;
    if (fd < 0)
        fd = try_file(binary, format("%s/%s", folder, binary->path), true, path);
    return fd < 0 ? search_tree(binary, folder, path) : fd;
}

int binary_locate(struct binary *binary, char **path)
{
    /* The folders first, since they may hold the unstripped form of an installed file. */
    int fd = -1;
    vec_each (folder, binary->folders)
        fd = fd < 0 ? search_folder(binary, *folder, path) : fd;
    if (fd < 0)
        fd = try_file(binary, copy_text(binary->path), false, path);
    if (fd < 0)
        binary->state = access(binary->path, R_OK) == 0 ? BINARY_CHANGED : BINARY_MISSING;
    return fd;
}
