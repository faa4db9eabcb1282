/*
 * Lists that destroy their members. A member stays the program's until then, so it is remembered with its
 * generation: its address may have a new owner by the time that the list is destroyed.
 */
#pragma once

#include "agent/stacks/site.h"

/* `container` has just been created by this call. */
void container_add(const struct site *site, rec_ref container, uint16_t member_type, uint64_t member);

/* Takes the members from a container that is about to die. Its shard is locked. */
rec_ref container_detach(struct process *process, rec_ref container);

/* Ends them, and gives their records back to the container's shard. No shard is locked. */
void container_end(struct site *site, rec_ref members, struct shard *shard);
