"""Runs one test, and again if it leaves handles behind: a cache fills once, but a leak comes each time."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

from .._checker import Checker, Mark
from .._findings import Report

# The second run may still be warming up, as a compiler or a tuner does.
REPEATS = 3


class Allowance:
    def __init__(self, item: pytest.Item) -> None:
        marker = item.get_closest_marker("caulk_allow")
        self.limits: dict[str, int] = dict(marker.kwargs) if marker else {"handles": 0}
        numbers = all(type(limit) is int and limit >= 0 for limit in self.limits.values())
        self.is_valid = (
            numbers and self.limits.keys() <= {"handles", "bytes"} and not (marker and marker.args)
        )

    def covers(self, report: Report) -> bool:
        left = {
            "handles": sum(f.count for f in report.findings),
            "bytes": sum(f.bytes for f in report.findings),
        }
        return all(left[name] <= limit for name, limit in self.limits.items())


class Trial:
    def __init__(
        self, item: pytest.Item, following: pytest.Item | None, checker: Checker, options: Sequence[str]
    ) -> None:
        self.item, self.following, self.checker, self.options = item, following, checker, options
        self.mark: Mark | None = None
        self.is_first_setup = True
        self.doubt = ""  # why it could not be judged

    def set_aside_fixture(self) -> None:
        """One of wider scope has been set up, and those come before the test's own."""
        if self.is_first_setup:
            self.mark = self.checker.mark(counts_replacements=True)

    @contextlib.contextmanager
    def wider_fixtures_kept(self) -> Iterator[None]:
        state: Any = self.item.session._setupstate
        state.teardown_exact = lambda _: type(state).teardown_exact(state, self.item.parent)
        try:
            yield
        finally:
            del state.teardown_exact

    def end_wider_fixtures(self, reports: list[pytest.TestReport]) -> None:
        item, session = self.item, self.item.session
        capture: Any = item.config.pluginmanager.getplugin("capturemanager")
        following = None if session.shouldfail or session.shouldstop else self.following
        with capture.item_capture("teardown", item) if capture else contextlib.nullcontext():
            call = pytest.CallInfo.from_call(
                lambda: session._setupstate.teardown_exact(following),
                "teardown",
                (pytest.exit.Exception, KeyboardInterrupt),
            )
        if call.excinfo and reports[-1].passed:
            reports[-1] = pytest.TestReport.from_item_and_call(item, call)

    def run_once(self, is_first: bool) -> tuple[list[pytest.TestReport], Report | None]:
        """What it has left is None unless it passed."""
        self.is_first_setup = is_first
        self.mark = self.checker.mark(counts_replacements=is_first)
        reports = runtestprotocol(self.item, log=False, nextitem=self.following)
        passed = all(report.passed for report in reports) and len(reports) == 3
        return reports, self.mark.gains(self.options) if passed else None

    def find_leak(self, left: Report | None, allowance: Allowance) -> Report | None:
        for _ in range(REPEATS):
            if not left or allowance.covers(left):
                return None
            _, left = self.run_once(is_first=False)
            if not left:
                self.doubt = "it left handles behind, but did not pass when it was run again"
        return left if left and not allowance.covers(left) else None

    def run(self, allowance: Allowance) -> list[pytest.TestReport]:
        with self.wider_fixtures_kept():
            reports, left = self.run_once(is_first=True)
            leak = self.find_leak(left, allowance)
        self.end_wider_fixtures(reports)
        if leak:
            reports[1].outcome = "failed"
            reports[1].longrepr = f"caulk: each run of this test leaks\n\n{leak.text}"
        vars(reports[-1])["caulk"] = {"leaks": bool(leak), "doubt": self.doubt}
        return reports
