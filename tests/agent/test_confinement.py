"""A program that confines itself with seccomp never dies of the agent's system calls."""

from pathlib import Path

import pytest
from harness import line_of, run_widgets


@pytest.fixture(scope="module")
def confined(with_widget):
    return with_widget("confined", "confined.c", "-lseccomp")


def finish(*command, **options):
    result = run_widgets(*command, **options)
    assert (result.stdout, result.program_status) == ("done\n", 0), result.stderr
    return result


@pytest.mark.parametrize(
    ("scenario", "count"),
    [
        *((name, 20_000) for name in ("killing", "trapping", "refusing", "other_thread", "across_exec")),
        *((name, 300_000) for name in ("harmless", "rejected")),
    ],
)
def test_leak_is_found(confined, scenario, count):
    result = finish(confined, scenario)
    finding = result.only()
    assert (finding["kind"], finding["count"], result.blind_spots) == ("leak", count, "")
    assert finding["site"]["line"] == line_of("confined.c", "leak")
    finish(confined, scenario, "fixed").assert_clean()


def test_beyond_the_room_made_ahead(confined):
    result = finish(confined, "too_many")
    assert 80_000 < result.only()["count"] < 300_000
    assert "its seccomp filter forbids that" in result.blind_spots


def test_filter_that_comes_before_any_call(confined):
    result = finish(confined, "before_any_call")
    assert (result.findings, result.report["verdict"]) == ([], "unsure")
    assert "could not create its recording" in result.blind_spots


def test_strict_mode(confined):
    if "Seccomp:\t0" not in Path("/proc/self/status").read_text():
        pytest.skip("a process that has a filter cannot enter strict mode")
    assert finish(confined, "strict").only()["count"] == 300


def test_filter_does_not_hold_for_a_sibling(confined):
    script = f"{confined} across_exec fixed >/dev/null; {confined} unconfined"
    result = run_widgets("sh", "-c", script)
    assert (result.only()["count"], result.blind_spots) == (20_000, "")
