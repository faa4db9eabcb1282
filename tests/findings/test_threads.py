"""More threads at work hold more handles. That is no growth, and must not hide any."""

import pytest
from harness import run_widgets

KILLED = {"KILLED": "1"}
IN_USE = [("one_each", 64, 1), ("batch_each", 64, 8), ("batch_each_of_few", 15, 8), ("stack_each", 64, 2)]


@pytest.fixture(scope="module")
def crowds(with_widget):
    return with_widget("crowds", "crowds.c")


@pytest.mark.parametrize(("scenario", "threads", "batch"), IN_USE)
def test_handles_in_use_are_not_growth(crowds, scenario, threads, batch):
    run_widgets(crowds, scenario, "fixed").assert_clean()
    killed = run_widgets(crowds, scenario, "fixed", env=KILLED)
    assert killed.summary() == [("held", "note", "widget_t", threads * batch)]


@pytest.mark.parametrize(("scenario", "threads", "batch"), IN_USE)
def test_leak_among_them_is(crowds, scenario, threads, batch):
    killed = run_widgets(crowds, scenario, env=KILLED)
    assert sum(finding["count"] for finding in killed.findings) == threads * (batch + 29)
    assert killed.findings[0]["growing"], killed.stderr


def test_peaks_at_different_moments_are_not_added_up(crowds):
    run_widgets(crowds, "separate_peaks").assert_clean()


def test_a_batch_for_each_running_thread_is_bounded_by_the_threads(crowds):
    run_widgets(crowds, "batch_kept").assert_clean()
    assert not run_widgets(crowds, "batch_kept", env=KILLED).only()["growing"]
