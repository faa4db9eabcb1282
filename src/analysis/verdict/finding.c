#include "analysis/verdict/finding.h"

const char *const severity_names[] = {"note", "warning", "error", "never"};
const char *const finding_kind_names[] = {
    "leak",
    "held",
    "growth",
    "double-release",
    "use-after-release",
    "wrong-release",
    "release-after-teardown",
    "unknown-release",
    "failed-release",
    "crash",
    "hang",
};
const char *const trend_names[] = {"constant", "unsure", "growing"};
const char *const role_names[] = {"teardown", "release", "create", "retain", "fault"};
const char *const keeper_names[] = {"program", "autorelease-pool", "other-objects"};

bool type_is_on_host(const char *type)
{
    return same_text(type, "pinned_memory") || same_text(type, "host_memory");
}

void labels_add(struct labels *labels, const char *text)
{
    for (size_t i = 0; text && *text && i < LABELS_MAX; i++) {
        if (!labels->items[i])
            labels->items[i] = text;
        if (same_text(labels->items[i], text))
            return;
    }
    labels->more |= text && *text;
}

void finding_free(struct finding *finding)
{
    free(finding->shares.items);
    free(finding->ranks.items);
    free(finding->stacks.items);
    free(finding->related.items);
}
