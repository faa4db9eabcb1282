"""Reaches the agent in this process, and asks the caulk command what its recording means."""

import ctypes
import functools
import gc
import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._findings import Report, finding_from

INTERFACE = 1  # as in the agent's errands.py


@dataclass(frozen=True)
class Mark:
    checker: "Checker"
    state: bytes

    def gains(self, options: Sequence[str] = ()) -> Report:
        """Garbage is no gain, but a collection is slow enough to be avoided where nothing is left anyway."""
        if self.checker.guest.holds_since(self.state):
            gc.collect()
        if not self.checker.guest.holds_since(self.state):
            return Report()
        return self.checker.report(options, self.state)


class Checker:
    def __init__(self, guest: Any) -> None:
        agent, run, is_dry, has_host_tensors = guest.facts()
        self.guest = guest
        self.is_dry, self.has_host_tensors = bool(is_dry), bool(has_host_tensors)
        self.run = Path(os.fsdecode(run))
        # The one that started the run, which need not be this package's.
        self.command = Path(os.fsdecode(agent)).resolve().parents[2] / "bin/caulk"

    def mark(self, counts_replacements: bool = False) -> Mark:
        self.guest.attach()
        if not counts_replacements:
            gc.collect()
        return Mark(self, self.guest.mark(not counts_replacements))

    def report(self, options: Sequence[str] = (), since: bytes = b"") -> Report:
        """On this process."""
        self.guest.survey("request", since)
        own = self.guest.recording_path()
        return self.ask([os.fsdecode(own)], options, since) if own else Report()

    def report_on_run(self, options: Sequence[str] = ()) -> Report:
        return self.ask(
            [str(path) for path in self.run.parent.glob(f"{self.run.stem}.*.caulk")], options, b""
        )

    def ask(self, recordings: list[str], options: Sequence[str], since: bytes) -> Report:
        with tempfile.TemporaryDirectory() as folder:
            mark, output = Path(folder, "mark"), Path(folder, "report.json")
            mark.write_bytes(since)
            question = ["--fail-on=never", f"--json={output}", *options] + [f"--since={mark}"] * bool(since)
            done = subprocess.run(
                [self.command, "report", *question, self.run, *recordings],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                check=False,
            )
            if done.returncode:
                raise RuntimeError(done.stderr.strip() or f"caulk report ended with status {done.returncode}")
            report = json.loads(output.read_bytes())
        created = sum(process["created"] for process in report["processes"])
        return Report(
            [finding_from(one) for one in report["findings"]], report["blind_spots"], done.stdout, created
        )


@functools.cache
def agent() -> Any:
    """None without the checker."""
    library = ctypes.PyDLL(None)
    return library if hasattr(library, "caulk_agent_step") and os.environ.get("CAULK_RUN") != "" else None


@functools.cache
def find() -> Checker | None:
    meet = getattr(agent(), "caulk_agent_python", None)
    if not meet:
        return None
    meet.restype = ctypes.c_void_p
    address = meet()
    guest = ctypes.cast(address, ctypes.py_object).value if address else None
    return Checker(guest) if guest and guest.INTERFACE == INTERFACE else None


def require() -> Checker:
    if checker := find():
        return checker
    if agent():
        raise RuntimeError(
            "the checker cannot work with this package here: it needs the caulk command of the same release, "
            "and a final release of CPython that has the GIL"
        )
    raise RuntimeError("the checker is not running; start the program with 'caulk run -- python ...'")


def step() -> None:
    if library := agent():
        library.caulk_agent_step()
        if checker := find():
            checker.guest.stepped()
