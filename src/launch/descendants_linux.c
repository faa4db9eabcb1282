#include "launch/descendants.h"

#include "bare/syscall_linux.h"
#include "bare/text.h"
#include "base/memory.h"

#include <dirent.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

void descendants_adopt(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void descendants_tie_to_parent(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static bool is_own_child(const char *pid)
{
    char status[512] = {0};
    char *path = format("/proc/%s/stat", pid);
    sys_read_file(path, status, sizeof status - 1);
    free(path);
    /* After the name come a state of one letter and the parent. */
    const char *rest = text_after_last(status, ") ");
    if (!rest || !rest[0] || !rest[1])
        return false;
    rest += 2;
    return text_number(&rest, 10) == (uint64_t)getpid();
}

/* Returns whether there were any. Their children are this process's once they have died. */
static bool kill_children(void)
{
    bool found = false;
    DIR *processes = opendir("/proc");
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        /* /proc may be another namespace's, so the kernel is asked too. */
        if (pid > 0 && is_own_child(entry->d_name) && waitpid(pid, NULL, WNOHANG) >= 0) {
            found = true;
            if (waitpid(pid, NULL, WNOHANG) == 0 && kill(pid, SIGKILL) == 0)
                waitpid(pid, NULL, 0);
        }
    }
    if (processes)
        closedir(processes);
    return found;
}

void descendants_kill(pid_t group)
{
    kill(-group, SIGKILL);
    while (waitpid(-1, NULL, WNOHANG) >= 0 && kill_children())
        continue;
}
