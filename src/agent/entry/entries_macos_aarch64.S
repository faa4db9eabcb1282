/*
 * The entries through which dyld leads a program's calls into the agent. See interpose_macos.h.
 *
 * dyld reads the list before any code has run, so it cannot come from the rule table. The tests compare
 * it with apis/metal.api and apis/caulk.api.
 */
#include "agent/entry/assembly_aarch64.inc"

    .macro entry label, name, original
    .text
    .balign 4
\label:
    adrp x16, Ltarget_\name@PAGE
    ldr x16, [x16, Ltarget_\name@PAGEOFF]
    br x16
    .cstring
Lname_\name:
    .asciz "\name"
    .section __DATA, __caulk_entries
Ltarget_\name:
    .quad \original, Lname_\name
    .endm

    .macro interpose name
    entry caulk_entry_\name, \name, _\name
    .section __DATA, __interpose, regular, no_dead_strip
    .balign 8
caulk_interpose_\name:
    .quad caulk_entry_\name, _\name
    .endm

    /* libcaulk looks for these by name. Their rows do all the work. */
    .macro annotation name
    .globl _\name
    entry _\name, \name, caulk_do_nothing
    .endm

    .text
    .balign 4
caulk_do_nothing:
    ret

    .section __DATA, __caulk_entries
    .balign 8
    .globl _interposed_entries
    .private_extern _interposed_entries
_interposed_entries:

    interpose MTLCreateSystemDefaultDevice
    interpose MTLCopyAllDevices
    interpose MTLCopyAllDevicesWithObserver
    interpose objc_autoreleasePoolPop
    interpose objc_retainAutoreleasedReturnValue
    .weak_reference _objc_claimAutoreleasedReturnValue /* macOS 13 */
    interpose objc_claimAutoreleasedReturnValue

    interpose _exit
    interpose _Exit
    interpose execl
    interpose execlp
    interpose execv
    interpose execvp
    interpose execve
    interpose posix_spawn
    interpose posix_spawnp

    annotation caulk_agent_allocated
    annotation caulk_agent_retained
    annotation caulk_agent_released
    annotation caulk_agent_reclaimed
    annotation caulk_agent_step
    annotation caulk_agent_enter_pool
    annotation caulk_agent_leave_pool

    .section __DATA, __caulk_entries
    .quad 0, 0
