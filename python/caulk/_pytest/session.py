"""The plugin under --caulk. With xdist the workers judge the tests, and the controller sums up."""

from collections.abc import Generator
from typing import Any

import pytest

from .._checker import Checker
from .._findings import Finding
from .trial import Allowance, Trial

# These are judged test by test.
LEAK_KINDS = "leak", "held", "growth"


def misuse_text(finding: Finding) -> str:
    site = finding.site
    place = f"{site.file}:{site.line}" if site.line else site.function
    return f"{finding.severity}: {finding.kind} of {finding.type}, in {finding.json['call']} at {place}"


class Session:
    def __init__(self, config: pytest.Config, checker: Checker) -> None:
        self.checker = checker
        self.options = [
            f"--suppressions={config.invocation_params.dir / file}"
            for file in config.option.caulk_suppressions
        ]
        self.trial: Trial | None = None
        self.judged = self.leaking = 0
        self.doubts: list[str] = []
        self.summary: list[str] = []
        try:
            if self.options:
                checker.ask([], self.options, b"")
        except RuntimeError as error:
            raise pytest.UsageError(str(error)) from None

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        for item in items:
            if not Allowance(item).is_valid:
                raise pytest.UsageError(f"{item.nodeid}: caulk_allow takes only handles=N and bytes=N")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
        allowance = Allowance(item)
        if not allowance.limits:
            return None
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        self.trial = Trial(item, nextitem, self.checker, self.options)
        try:
            reports = self.trial.run(allowance)
        finally:
            self.trial = None
        for report in reports:
            item.ihook.pytest_runtest_logreport(report=report)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, None, None]:
        yield
        if self.trial and fixturedef.scope != "function":
            self.trial.set_aside_fixture()

    def pytest_runtest_call(self) -> None:
        if self.trial:
            self.trial.is_first_setup = False

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if outcome := getattr(report, "caulk", None):
            self.judged += 1
            self.leaking += outcome["leaks"]
            self.doubts += [f"unsure: {report.nodeid}: {outcome['doubt']}"] * bool(outcome["doubt"])

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if hasattr(session.config, "workerinput") or not self.judged:
            return
        report = self.checker.report_on_run(self.options)
        misuses = [finding for finding in report.findings if finding.kind not in LEAK_KINDS]
        if any(finding.severity == "error" for finding in misuses) and not session.exitstatus:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        self.summary = [
            *map(misuse_text, misuses),
            *self.doubts,
            *(f"not seen: {s}" for s in report.blind_spots),
        ]
        self.summary.append(
            f"{self.leaking} of {self.judged} tests leak; {report.created:,} handles checked"
            if report.created
            else "unsure: the tests made no handle that caulk could see"
        )

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.summary:
            terminalreporter.section("caulk")
            terminalreporter.line("\n".join(self.summary))
