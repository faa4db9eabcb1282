/* Whether the writer of a file still runs. A pid cannot tell: containers repeat it, and hosts differ. */
#pragma once

#include "recording/collection.h"

/* The writer holds a lock for as long as it lives. */
bool liveness_is_locked(int fd);

/* These two also believe a recent snapshot from another host. */
bool liveness_of_run(const struct run *run);
bool liveness_of_recording(const struct recording *recording);
