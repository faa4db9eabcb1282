/* Signed code cannot be changed. */
#include "patch/plan.h"

bool patch_plan_add(struct patch_plan *plan, const struct rule_table *table, const char *path)
{
    (void)plan, (void)table, (void)path;
    return false;
}
