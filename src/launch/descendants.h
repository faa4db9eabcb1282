/* Keeps hold of every process that a program starts, even of those that leave its session. */
#pragma once

#include <sys/types.h>

/* From now on, orphans become this process's children. */
void descendants_adopt(void);

/* In a new process: it is killed if its parent is. */
void descendants_tie_to_parent(void);

/* Kills and reaps them all, beginning with this process group. */
void descendants_kill(pid_t group);
