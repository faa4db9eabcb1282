#include "allocator/chores.h"

#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void caulki_log_later(struct source *source, enum caulk_log_level level, const char *format, ...)
{
    char text[MESSAGE_SIZE];
    size_t start = (size_t)snprintf(text, sizeof text, "device %d: ", source->device);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + start, sizeof text - start, format, arguments);
    va_end(arguments);
    struct chore *chore = malloc(sizeof *chore + strlen(text) + 1);
    if (chore) {
        *chore = (struct chore){.kind = CHORE_LOG, .level = level};
        memcpy(chore->text, text, strlen(text) + 1);
        chores_add(source, chore);
    } else if (level == CAULK_LOG_WARNING) {
        caulki_log_text(source->settings, level, text); /* better under the lock than lost */
    }
}

bool caulki_free_later(struct source *source, enum caulk_memory memory, const struct caulk_block *block)
{
    struct chore *chore = malloc(sizeof *chore);
    if (chore) {
        *chore = (struct chore){.kind = CHORE_FREE, .memory = memory, .block = *block};
        chores_add(source, chore);
        source->outside++;
    }
    return chore != NULL;
}

static void do_free(struct source *source, const struct chore *chore)
{
    const struct caulk_backend *backend = &source->settings->backend;
    int result = backend->free(backend->context, source->device, chore->memory, &chore->block);
    source->outside--;
    if (result && result != CAULK_ERROR_DEVICE_LOST)
        caulki_log(source->settings, CAULK_LOG_WARNING, "device %d: %zu bytes could not be returned: %s",
                   source->device, chore->block.size, caulk_error_message());
}

void caulki_unlock_and_do_chores(struct source *source)
{
    struct chore *first = source->chores;
    source->chores = NULL;
    source->chores_end = &source->chores;
    lock_drop(&source->lock);

    char message[MESSAGE_SIZE];
    snprintf(message, sizeof message, "%s", caulk_error_message());
    /* These keep the device open, and a destroy function may want to clear it. */
    for (const struct chore *chore = first; chore; chore = chore->next)
        if (chore->kind == CHORE_FREE)
            do_free(source, chore);
    for (struct chore *chore = first, *next; chore; chore = next) {
        next = chore->next;
        if (chore->kind == CHORE_LOG)
            caulki_log_text(source->settings, chore->level, chore->text);
        else if (chore->kind == CHORE_DESTROY)
            chore->destroy(chore->block.id, chore->context);
        free(chore);
    }
    /* It may be the cause of the call that is about to fail. */
    if (strcmp(message, caulk_error_message()) != 0)
        caulk_fail(0, "%s", message);
}
