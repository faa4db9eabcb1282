"""The general tests that need no driver, and each size of page, for an AArch64 build under qemu-user.

qemu has no MADV_WIPEONFORK, so a child of a raw clone is left out. It keeps the host's order of memory.
"""

# ruff: noqa: F401, F811
import os
import re
import struct
from pathlib import Path

import pytest
from harness import execute, line_of, run_widgets
from platforms.test_aarch64 import registers

from agent.test_hooking import (
    loader,
    test_agent_exports_no_api_and_no_unwinder,
    test_constructor_that_runs_before_the_agents,
    test_dynamic_linker_run_as_a_command,
    test_however_the_provider_is_linked,
    test_linked,
    test_loaded,
    test_unloading_drops_what_was_cached_by_address,
)
from agent.test_processes import (
    test_children_share_a_finding,
    test_childs_release_neither_helps_the_parent_nor_needs_a_recording,
    test_crash_gets_its_report_and_keeps_the_recording,
    test_end_of_a_vfork_child_is_not_the_parents,
    test_exec_keeps_the_pid_and_starts_a_recording,
    test_fixed_form_is_clean,
    test_handles_left_by_short_threads,
    test_threads_that_trade_handles_and_addresses,
)
from agent.test_transparency import (
    calls,
    test_call_after_longjmp_is_not_taken_for_nested,
    test_calls_from_a_signal_handler_that_interrupts_the_agent,
    test_coroutine_at_the_edge_of_its_stack,
    test_errno,
    test_floats_stack_arguments_and_structs,
    test_generated_code_with_a_frame_pointer,
    test_generated_code_with_junk_in_the_frame_pointer,
    test_library_with_much_static_tls,
    test_stacks_agree_with_glibcs_unwinder,
)


def with_padded_linker(folder, page):
    """The dynamic linker uses the rest of its last page, of which qemu grants only the first 4 KiB."""
    (folder / "lib").mkdir()
    for library in Path(os.environ["QEMU_LD_PREFIX"], "lib").iterdir():
        (folder / "lib" / library.name).symlink_to(library)
    linker = folder / "lib/ld-linux-aarch64.so.1"
    elf = bytearray(linker.read_bytes())
    first, size, count = struct.unpack_from("<32xQ14xHH", elf)
    last_load = max(at for at in range(first, first + size * count, size) if elf[at : at + 4] == b"\1\0\0\0")
    address, length = struct.unpack_from("<16xQ16xQ", elf, last_load)
    struct.pack_into("<Q", elf, last_load + 40, length + -(address + length) % page)
    linker.unlink()
    linker.write_bytes(elf)
    return str(folder)


@pytest.mark.parametrize("page", [4096, 16384, 65536])
def test_page_size(registers, with_widget, tmp_path, page):
    """qemu forgives what is misaligned, so its trace is held to the kernel's rules."""
    emulation = {"QEMU_PAGESIZE": str(page), "QEMU_LD_PREFIX": with_padded_linker(tmp_path, page)}
    assert execute(registers, "features", env=emulation).stdout.split()[-1] == str(page)
    program, trace = with_widget("many_leaks", "many_leaks.c"), tmp_path / "trace"
    result = run_widgets("env", "QEMU_STRACE=1", f"QEMU_LOG_FILENAME={trace}", program, env=emulation)
    assert (result.only()["count"], result.blind_spots) == (30000, "")
    assert result.only()["site"]["line"] == line_of("many_leaks.c", "leak")

    calls = trace.read_text()
    offsets = [int(number, 0) for number in re.findall(r"mmap\(.*MAP_SHARED,\d+,(\w+)\)", calls)]
    addresses = [int(number, 0) for number in re.findall(r"(?:mprotect|madvise)\((\w+),", calls)]
    assert min(len(set(offsets)), len(set(addresses))) >= 8
    assert [hex(number) for number in offsets + addresses if number % page] == []
