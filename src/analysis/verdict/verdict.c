#include "analysis/verdict/verdict.h"

void verdict_free(struct verdict *verdict)
{
    vec_each (finding, &verdict->findings)
        finding_free(finding);
    free(verdict->processes.items);
    free(verdict->findings.items);
    free(verdict->peak.holdings.items);
    free(verdict->failed_allocation.moment.holdings.items);
    free(verdict->creators.items);
    text_list_free(&verdict->blind_spots);
    text_list_free(&verdict->harmless_spots);
    map_clear(&verdict->findings_by_key);
    free(verdict);
}

bool verdict_fails(const struct verdict *verdict, enum severity threshold)
{
    vec_each (finding, &verdict->findings)
        if (finding->severity >= threshold)
            return true;
    return false;
}
