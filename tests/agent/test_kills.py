"""A kill at a random moment leaves a sound recording. KILLS in the environment says how many to try."""

import os
import random
import signal
import subprocess
import time

import pytest
from harness import CAULK, PROGRAMS, WIDGET_SPEC, caulk, eventually

KILLS = int(os.environ.get("KILLS", "6"))


def report_after_kill(folder, seed, *command, env=None):
    command = [str(part) for part in (CAULK, "run", "-o", folder, *command)]
    with subprocess.Popen(command, env=os.environ | (env or {}), start_new_session=True) as launcher:
        while not any(folder.glob("*.caulk")):
            assert launcher.poll() is None
        # From a tenth of a millisecond, while the first records are made, to a tenth of a second.
        time.sleep(10 ** random.Random(seed).uniform(-4, -1))
        os.killpg(launcher.pid, signal.SIGKILL)

    def settled():
        result = caulk("report", folder)
        return result if all(p["state"] != "running" for p in result.report["processes"]) else None

    result = eventually(settled)
    assert result.status in (0, 23), result.stderr
    assert "damaged" not in result.blind_spots
    return result


@pytest.mark.parametrize("seed", range(KILLS))
def test_sound_churn_is_not_accused(with_widget, tmp_path, seed):
    command = ("--spec", WIDGET_SPEC, with_widget("shapes", "shapes.c"), "churn")
    result = report_after_kill(tmp_path, seed, *command, env={"PAIRS": str(10**12)})
    assert {(finding["kind"], finding["severity"]) for finding in result.findings} <= {("held", "note")}
    assert sum(process["memory"]["handles"] for process in result.report["processes"]) <= 1


@pytest.mark.parametrize("seed", range(KILLS))
def test_threads_with_relations_and_misuse(with_dice, tmp_path, seed):
    command = ("--spec", PROGRAMS / "dice.api", with_dice("dice", "dice.c"), seed, 10**9, 2)
    result = report_after_kill(tmp_path, seed, *command)
    assert "leak" not in {finding["kind"] for finding in result.findings}
    assert all(p["memory"]["handles"] <= p["created"] for p in result.report["processes"])
