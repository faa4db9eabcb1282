"""No process gets out of sight in silence: not by its environment, its rights, or outliving the program."""

import os
import shutil
import socket
import struct
import tempfile
from pathlib import Path

import pytest
from harness import (
    BUILD,
    CAULK,
    WIDGET_SPEC,
    background,
    caulk,
    eventually,
    execute,
    line_of,
    run,
    run_widgets,
)

STARTERS = [
    "system", "popen", "execl", "execle", "execlp", "execv", "execve", "execvp", "execvpe", "fexecve",
    "execveat", "posix_spawn", "posix_spawnp",
]  # fmt: skip
AS_ROOT = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give up its rights")
CONFINEMENTS = [
    "runs_out_of_descriptors",
    *(pytest.param(name, marks=AS_ROOT) for name in ("drops_rights", "forks_without_rights", "changes_root")),
]


@pytest.fixture(scope="module")
def escapes(with_widget):
    return with_widget("escapes", "escapes.c")


def assert_whole_leak(result):
    finding = result.only()
    assert (result.status, finding["count"], result.blind_spots) == (23, 20000, "")
    assert finding["site"]["line"] == line_of("escapes.c", "work")


@pytest.mark.parametrize("scenario", [*STARTERS, *CONFINEMENTS])
def test_it_stays_in_sight(escapes, scenario, tmp_path):
    assert_whole_leak(run_widgets(escapes, scenario, cwd=tmp_path))
    run_widgets(escapes, scenario, "fixed", cwd=tmp_path).assert_clean()


def test_child_gains_only_what_caulk_needs():
    lines = run("env", "-i", "OWN=1", "LD_PRELOAD=libm.so.6", "env").stdout.splitlines()
    variables = dict(line.split("=", 1) for line in lines)
    assert set(variables) == {"OWN", "CAULK_RUN", "LD_PRELOAD", "LD_AUDIT", "ASAN_OPTIONS"}
    assert (len(lines), variables["LD_PRELOAD"].split(":")[0]) == (5, "libm.so.6")


def test_child_can_be_left_out(escapes):
    result = run_widgets("sh", "-c", f"{escapes} work fixed; CAULK_RUN= {escapes} work")
    assert (result.findings, result.report["verdict"]) == ([], "unsure")
    assert f"{escapes}, which was started without" in result.blind_spots


def test_users_row_for_a_starter_still_counts(escapes, tmp_path):
    (tmp_path / "pipes.api").write_text("api pipes\ntype pipe\npopen(_, _) -> new pipe\n")
    assert run(escapes, "popen", flags=("--spec", tmp_path / "pipes.api")).only()["type"] == "pipe"


@pytest.fixture
def public(escapes, libwidget):
    """A folder that any user can read, with the test program and an installation of caulk."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder = Path(name)
        folder.chmod(0o755)
        shutil.copytree(BUILD / "lib/caulk", folder / "lib/caulk")
        shutil.copytree(BUILD / "bin", folder / "bin")
        shutil.copy(escapes, folder)
        shutil.copy(libwidget, folder)
        yield folder


@AS_ROOT
def test_program_that_is_started_as_another_user(public):
    command = (
        "setpriv",
        "--reuid",
        "65534",
        "env",
        "-i",
        f"LD_LIBRARY_PATH={public}",
        public / "escapes",
        "work",
    )
    assert_whole_leak(run_widgets(*command, program=public / "bin/caulk"))
    (public / "lib").chmod(0o700)
    result = run_widgets(*command, program=public / "bin/caulk")
    assert ("cannot reach caulk's installation" in result.blind_spots, result.findings) == (True, [])


def test_launcher_opens_nothing_for_a_stranger(tmp_path):
    with background(CAULK, "run", "-o", tmp_path, "sh", "-c", "echo ready; read line") as launcher:
        launcher.stdout.readline()
        [run_file] = tmp_path.glob("*.run")
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as channel:
            channel.connect(f"\0caulk/{run_file.stem}")
            with pytest.raises(ConnectionError):
                channel.send(struct.pack("I124s", 0, run_file.name.encode()))
                if socket.recv_fds(channel, 4, 1)[:2] == (b"", []):
                    raise ConnectionError


def test_daemon_is_named_and_its_recording_goes_on(escapes, tmp_path):
    command = (CAULK, "run", "--spec", WIDGET_SPEC, "-o", tmp_path, escapes, "becomes_a_daemon")
    with background(*command) as launcher:
        assert launcher.wait() == 0
        named, remedy, verdict = (launcher.stderr.readline() for _ in range(3))
        assert named.startswith("not seen: escapes (process ")
        assert ("caulk report" in remedy, verdict.startswith("caulk: unsure: ")) == (True, True)
        assert caulk("report", tmp_path).report["verdict"] == "unsure"
        launcher.stdin.close()
        eventually(lambda: [f["kind"] for f in caulk("report", tmp_path).findings] == ["leak"])
    assert_whole_leak(caulk("report", tmp_path))


def test_job_that_is_waited_for_is_no_survivor(escapes):
    run_widgets("sh", "-c", f"{escapes} work fixed & wait").assert_clean()


def test_launchers_own_earlier_child_is_no_survivor(escapes):
    script = f"sleep 5 >/dev/null 2>&1 & exec {CAULK} run --spec {WIDGET_SPEC} {escapes} work fixed"
    assert execute("sh", "-c", script).stderr.startswith("caulk: clean: ")
