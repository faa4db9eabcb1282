/* On Apple's arm64, every function that calls another keeps a frame record, at the top of its frame. */
#include "agent/unwind/steps.h"

struct step step_find(const struct module *module, uintptr_t address)
{
    (void)address;
    if (!module)
        return (struct step){.kind = STEP_NO_DATA};
    return (struct step){
        .cfa_offset = 16, .fp_offset = -16, .return_offset = -8, .kind = STEP_FROM_FP, .saved_fp = FP_AT_CFA};
}
