/* Describes a loaded module well enough that its file can be found and verified later. */
#pragma once

#include "agent/state/process.h"

/* The module's record, or 0 if there is no room. The caller holds the catalogue's lock. */
rec_ref module_record(struct process *process, const struct module *module);
