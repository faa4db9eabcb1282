#include "launch/workspace.h"

#include "bare/sys.h"
#include "base/fail.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static char *make_temporary_folder(const char *parent)
{
    char *folder = format("%s/caulk-XXXXXX", parent);
    if (!mkdtemp(folder))
        fail("cannot create a folder in %s: %s; name another with -o or TMPDIR", parent, strerror(errno));
    return folder;
}

static char *make_folders(const char *path)
{
    char *folder = copy_text(path);
    for (char *slash = folder; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(folder, 0777);
        *slash = '/';
    }
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        fail("cannot create the folder %s: %s", path, strerror(errno));
    return folder;
}

static void remove_files(const char *folder, const char *prefix)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (strncmp(entry->d_name, prefix, strlen(prefix)) == 0)
            unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
}

static char *run_file_content(struct run_header *header, char **command, const struct spec *spec)
{
    size_t rules_size;
    struct rule_table *rules = spec_compile(spec, &rules_size);
    for (char **argument = command; *argument; argument++)
        header->command_size += (uint32_t)strlen(*argument) + 1;
    header->rules_offset = ROUND_UP(sizeof *header + header->command_size, (size_t)sysconf(_SC_PAGESIZE));
    header->rules_size = rules_size;

    char *content = allocate(header->rules_offset + rules_size, 1);
    char *next = mempcpy(content, header, sizeof *header);
    for (char **argument = command; *argument; argument++)
        next = stpcpy(next, *argument) + 1;
    memcpy(content + header->rules_offset, rules, rules_size);
    free(rules);
    return content;
}

static bool write_run_file(struct workspace *workspace, const char *content, size_t size)
{
    int fd = open(workspace->run_path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    /* A limit on file size must be an error here, and still a signal for the program. */
    struct sigaction inherited;
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, &inherited);
    size_t done = 0;
    for (ssize_t written; done < size && (written = write(fd, content + done, size - done)) > 0;)
        done += (size_t)written;
    void *mapping = done == size
                        ? mmap(NULL, sizeof *workspace->run, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                        : MAP_FAILED;
    int error = errno;
    sigaction(SIGXFSZ, &inherited, NULL);
    close(fd);
    errno = error;
    workspace->run = mapping == MAP_FAILED ? NULL : mapping;
    return workspace->run != NULL;
}

void workspace_create(struct workspace *workspace, const char *output, char **command,
                      const struct spec *spec)
{
    const char *temporaries = getenv("TMPDIR");
    char *folder = output ? make_folders(output)
                          : make_temporary_folder(temporaries && *temporaries ? temporaries : "/tmp");
    *workspace = (struct workspace){.folder = realpath(folder, NULL), .temporary = !output};
    if (!workspace->folder)
        fail("cannot use the folder %s: %s", folder, strerror(errno));

    struct run_header header = {.version = RUN_VERSION, .started = sys_nanoseconds(CLOCK_REALTIME)};
    memcpy(header.magic, RUN_MAGIC, sizeof header.magic);
    header.pid_namespace = run_pid_namespace();
    if (getrandom(&header.id, sizeof header.id, GRND_NONBLOCK) != sizeof header.id)
        header.id = hash_mix(header.started, (uint64_t)getpid());

    char date[32];
    time_t now = time(NULL);
    strftime(date, sizeof date, "%Y%m%d-%H%M%S", gmtime(&now));
    workspace->name = format("%s-%012" PRIx64 ".", date, header.id >> 16);
    workspace->run_path = format("%s/%s%s", workspace->folder, workspace->name, &RUN_SUFFIX[1]);
    char *content = run_file_content(&header, command, spec);
    if (!write_run_file(workspace, content, header.rules_offset + header.rules_size)) {
        int error = errno;
        workspace_remove(workspace);
        fail("cannot write recordings in %s: %s", folder, strerror(error));
    }
    free(content);
    free(folder);
}

char *workspace_link(struct workspace *workspace, const char *file)
{
    if (!strpbrk(file, " :$"))
        return copy_text(file);
    if (!workspace->links)
        workspace->links = make_temporary_folder("/tmp");
    chmod(workspace->links, 0755);
    char *link = format("%s/%s", workspace->links, basename(file));
    if (symlink(file, link) != 0)
        fail("cannot create %s: %s", link, strerror(errno));
    return link;
}

void workspace_close(struct workspace *workspace)
{
    if (workspace->links) {
        remove_files(workspace->links, "");
        rmdir(workspace->links);
    }
    if (workspace->run)
        munmap(workspace->run, sizeof *workspace->run);
    free(workspace->folder);
    free(workspace->name);
    free(workspace->run_path);
    free(workspace->links);
}

void workspace_remove(struct workspace *workspace)
{
    remove_files(workspace->folder, workspace->name);
    if (workspace->temporary)
        rmdir(workspace->folder);
    workspace_close(workspace);
}
