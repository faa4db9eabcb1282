/* Records a misuse before the call goes on, since the library may abort in it. */
#pragma once

#include "agent/stacks/site.h"

struct misuse {
    enum rec_misuse_kind kind;
    rec_ref tally;               /* of the handle concerned, */
    const struct effect *effect; /* or else what the call took it for */
    int32_t status;
    struct rec_life life, other_life;
};

void misuse_note(struct site *site, const struct misuse *misuse);
void misuse_of_dead(struct site *site, enum rec_misuse_kind kind, const struct tombstone *tombstone);

/* The program has survived the call. */
void misuse_returned(const struct call *call);
