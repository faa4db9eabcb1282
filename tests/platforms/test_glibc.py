"""The release's agent and auditor, under the real dynamic linkers of older and newer versions of glibc."""

# ruff: noqa: F401
import functools

import pytest
import sysroots
from harness import compile_program, line_of, run_widgets

from agent.test_hooking import (
    loader,
    test_constructor_that_runs_before_the_agents,
    test_linked,
    test_loaded,
    test_unloading_drops_what_was_cached_by_address,
)
from agent.test_processes import (
    test_child_owns_only_its_own_handles,
    test_exec_keeps_the_pid_and_starts_a_recording,
    test_handles_left_by_short_threads,
    test_release_in_a_destructor_is_awaited,
)
from agent.test_transparency import (
    assert_stacks_are_those_printed,
    calls,
    test_coroutine_at_the_edge_of_its_stack,
    test_errno,
    test_library_with_much_static_tls,
)


@pytest.fixture(scope="session", params=[sysroots.OLDEST, "2.34", "2.39"])
def glibc(request):
    return request.param


@pytest.fixture(scope="session")
def folder(glibc, tmp_path_factory):
    folder = tmp_path_factory.mktemp(f"glibc-{glibc}-")
    # backtrace loads it, and this system's may need a newer glibc.
    (folder / "libgcc_s.so.1").symlink_to(sysroots.CONDA / "libraries/lib/libgcc_s.so.1")
    return folder


@pytest.fixture(scope="session")
def build(glibc, folder):
    flags = (*sysroots.compile_flags(glibc), sysroots.run_flags(glibc), f"-L{folder}", f"-Wl,-rpath,{folder}")
    return functools.cache(
        lambda name, *arguments: compile_program(folder / name, *flags, *arguments, "-ldl")
    )


def test_leak_at_its_line_on_that_very_glibc(glibc, with_widget):
    result = run_widgets(with_widget("many_leaks", "many_leaks.c"))
    assert (result.stdout, result.status, result.blind_spots) == (f"glibc {glibc}\n", 23, "")
    assert (result.only()["count"], result.only()["site"]["line"]) == (30000, line_of("many_leaks.c", "leak"))


def test_stacks_agree_with_its_unwinder(with_widget):
    assert_stacks_are_those_printed(run_widgets(with_widget("unwinding", "unwinding.c", "-O2", "-g0")))
