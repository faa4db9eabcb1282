/* What the shapes of growth.c are written with. Each run is a process of its own, with its own seed. */
#pragma once

#include "check.h"
#include "loom.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

struct shape {
    const char *name;
    void (*run)(void);
    bool waits; /* it sleeps, so its runs need not take turns */
};

/* Each ends with a NULL name. */
extern const struct shape sound_shapes[], leaky_shapes[], rule_shapes[];

/* From `least` to `most`, by the run's seed. */
int pick(int least, int most);

/* The same for a shape's main parameter, which a sweep sets instead. */
int knob(int least, int most);

/* Leaves a handle to the run's ending. */
loom_buffer keep(loom_buffer buffer);

/* Every leak comes from here, and nothing else does. */
loom_buffer leak(size_t bytes);

/* Puts `buffer` into one of the few places that the ending also clears, and frees what was there. */
void replace(int place, loom_buffer buffer);

/* A round of sound work, with a temporary buffer. */
void work(void);
void work_for(int rounds);

void stand_idle(void);

enum { MODEL_MAX = 400 };

struct model {
    int count;
    loom_buffer layers[MODEL_MAX];
};

struct model load_model(int count, bool through_staging);
void run_model(const struct model *model, int passes);

/* Starts a thread, waits until `run` has returned, and leaves the thread alive until the ending. */
void start_worker(void (*run)(void));

void run_in_thread(void (*run)(void));
