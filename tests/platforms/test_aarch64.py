"""AArch64's registers, signed return addresses and guarded pages, on such a machine or under emulation."""

import signal

import pytest
from harness import PROGRAMS, execute, frames, functions, run

from agent.test_transparency import assert_stacks_are_those_printed

PROTECTED = ("-O2", "-fno-optimize-sibling-calls", "-mbranch-protection=standard")
SPEC = ("--spec", PROGRAMS / "registers.api")
CREATES = ["chosen_at_load", "eight_vectors", "four_doubles", "large_result", "many_words", "pair_result"]


@pytest.fixture(scope="module")
def registers(build):
    build("libregisters.so", "registers_library_aarch64.c", "-shared", "-fPIC", "-Wl,-z,now", *PROTECTED)
    return build("registers", "registers_aarch64.cpp", "-lregisters", *PROTECTED, compiler="g++")


def require(registers, feature):
    if feature not in execute(registers, "features").stdout.split():
        pytest.skip(f"this processor has no {feature.upper()}")


def run_both_ways(*command):
    native, result = execute(*command), run(*command, flags=SPEC)
    assert (native.returncode, result.status, result.stdout) == (0, 0, native.stdout), result.stderr
    return result


def test_every_argument_and_result_register(registers):
    result = run_both_ways(registers, "every_register")
    sizes = {finding["call"]: finding["bytes"] for finding in result.findings}
    assert sizes == dict.fromkeys(CREATES, 0) | {"many_words": 777}
    assert "passed_on" in result.blind_spots


def test_exception_passes_through_signed_frames(registers):
    result = run_both_ways(registers, "exception")
    assert (result.stdout, result.blind_spots) == ("thrown\n", "")
    assert functions(frames(result.only()))[:3] == ["leak", "exception", "main"]


def test_signal_in_a_function_that_has_not_saved_its_return_address(registers):
    result = run_both_ways(registers, "signal_in_leaf")
    names = functions(frames(result.only()))
    assert (names[:2], names[3:6]) == (["leak", "on_trap"], ["leaf", "signal_in_leaf", "main"])
    assert result.blind_spots == ""


def test_guarded_pages(registers):
    require(registers, "bti")
    assert run(registers, "missed_landing_pad", flags=SPEC).status == 128 + signal.SIGILL
    assert run_both_ways(registers, "guarded_pages").created == len(CREATES)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flag", ["-mbranch-protection=pac-ret+leaf", "-fomit-frame-pointer"])
def test_stacks_agree_with_glibcs_unwinder(registers, with_widget, compiler, flag):
    if "pac" in flag:
        require(registers, "pac")
    program = with_widget(f"unwinding-{compiler}{flag}", "unwinding.c", "-O2", "-g0", flag, compiler=compiler)
    assert_stacks_are_those_printed(run(program, flags=("--spec", PROGRAMS / "widget.api")))
