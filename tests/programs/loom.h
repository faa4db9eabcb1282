/* A made-up API whose calls do nothing, so that thousands of runs take seconds. loom.api has its rows. */
#pragma once

#include <stddef.h>

typedef struct loom_buffer *loom_buffer;

loom_buffer loom_allocate(size_t bytes);
loom_buffer loom_mark(loom_buffer *declinable); /* Work that can leave a by-product. */
void loom_free(loom_buffer buffer);
void loom_upload(loom_buffer buffer);
void loom_download(loom_buffer buffer);
void loom_launch(loom_buffer buffer);
void loom_launch_with(void **arguments);
void loom_submit(void);
void loom_wait(void);
void loom_present(void);
void loom_step(void);
