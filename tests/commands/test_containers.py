"""The steps of the Kubernetes recipe in docs/servers.md, with caulk as process 1 of a PID namespace."""

import os
import signal
from pathlib import Path

import pytest
from harness import CAULK, background, caulk, eventually, execute, run

NAMESPACE = (
    "unshare",
    "--pid",
    "--fork",
    "--mount-proc",
    *(() if os.geteuid() == 0 else ("--map-root-user",)),
)


@pytest.fixture
def namespace():
    if execute(*NAMESPACE, "true").returncode:
        pytest.skip("this kernel does not let this user make a PID namespace")
    return NAMESPACE


def first_process(container):
    return int(eventually(Path(f"/proc/{container.pid}/task/{container.pid}/children").read_text))


def run_until_killed(command):
    """An out-of-memory kill of the whole container. Returns what it had printed."""
    with background(*command) as container:
        print(2000, file=container.stdin, flush=True)
        assert container.stdout.readline()
        os.kill(first_process(container), signal.SIGKILL)
        container.wait()
        return container.stderr.read()


def test_restart_first_tells_of_the_killed_run_and_keeps_only_so_many(namespace, server, tmp_path):
    command = (*namespace, CAULK, "run", "-o", tmp_path, "--keep", "2", "--", server, "leak")
    assert "caulk" not in run_until_killed(command)
    for runs in (2, 3, 3):
        said = run_until_killed(command)
        assert said.startswith("caulk: the previous run, begun at 2")
        assert said.count("200 cl_mem (800 KiB) held, still growing") == 1
        assert "was killed, and caulk with it" in said
        assert len(list(tmp_path.glob("*.run"))) == len(list(tmp_path.glob("*.caulk"))) == runs
    processes = caulk("report", tmp_path).report["processes"]
    assert [(process["pid"], process["state"]) for process in processes] == [(2, "killed")] * 3


def test_told_once_and_nothing_is_deleted_unasked(namespace, server, tmp_path):
    (tmp_path / "notes.run").write_text("not caulk's")
    run_until_killed((*namespace, CAULK, "run", "-o", tmp_path, server, "leak"))
    said = [execute(CAULK, "run", "-o", tmp_path, server, "leak", "fixed", input="999\n") for _ in range(2)]
    assert [(done.returncode, "previous run" in done.stderr) for done in said] == [(0, True), (0, False)]
    assert len(list(tmp_path.glob("*.caulk"))) == 3
    execute(CAULK, "run", "-o", tmp_path, "--keep", "0", "true")
    assert (len(list(tmp_path.iterdir())), (tmp_path / "notes.run").exists()) == (2, True)


def test_run_at_work_is_neither_told_of_nor_deleted(server, tmp_path):
    with background(CAULK, "run", "-o", tmp_path, server, "leak") as launcher:
        print(100, file=launcher.stdin, flush=True)
        launcher.stdout.readline()
        for _ in ("with its launcher", "without"):
            assert "previous run" not in execute(CAULK, "run", "-o", tmp_path, "--keep", "0", "true").stderr
            assert len(list(tmp_path.glob("*.caulk"))) == 1
            launcher.kill()
            launcher.wait()


def test_termination_reaches_the_program_and_gets_a_report(namespace, server, tmp_path):
    with background(*namespace, CAULK, "run", "-o", tmp_path, server, "leak") as container:
        print(2000, file=container.stdin, flush=True)
        container.stdout.readline()
        os.kill(first_process(container), signal.SIGTERM)
        assert container.wait() == 143
        assert "was killed by signal 15" in container.stderr.read()


def test_orphans_are_reaped(namespace):
    script = """
        orphan=$(sh -c 'sleep 0.1 >/dev/null & echo $!')
        while [ -e /proc/$orphan ]; do sleep 0.05; done
        echo reaped by $PPID"""
    assert execute(*namespace, CAULK, "run", "sh", "-c", script, timeout=60).stdout == "reaped by 1\n"


@pytest.mark.parametrize("version", [1, 2])
def test_control_groups_use_and_limit(namespace, server, tmp_path, version):
    """Each version's files, mounted over the real ones, since a test must not change the machine's groups."""
    group = tmp_path / "cgroup" / ("memory" if version == 1 else "") / "pod"
    (group / "app").mkdir(parents=True)
    used, limit, events = {
        1: ("memory.usage_in_bytes", "memory.limit_in_bytes", "memory.oom_control"),
        2: ("memory.current", "memory.max", "memory.events"),
    }[version]
    for file, content in {
        used: 1900 << 20,
        limit: 2 << 30,
        events: "oom_kill 4",
        f"app/{used}": 5,
        f"app/{limit}": "max" if version == 2 else 9223372036854771712,
    }.items():
        (group / file).write_text(f"{content}\n")
    (tmp_path / "own").write_text("4:memory:/pod/app\n" if version == 1 else "0::/pod/app\n")
    program = f"echo 100 | {server} leak; echo oom_kill 5 >{group / events}"
    script = f"""mount --bind {tmp_path}/cgroup /sys/fs/cgroup &&
                 mount --bind {tmp_path}/own /proc/1/cgroup &&
                 exec {CAULK} run -o {tmp_path}/out sh -c '{program}'"""
    said = execute(*namespace, "sh", "-c", script).stderr
    assert "last used 1.9 GiB of host memory; its limit is 2.0 GiB, and the kernel killed 1 process" in said
    assert caulk("report", tmp_path / "out").report["cgroup"]["limit_bytes"] == 2 << 30


def test_real_control_group(server):
    group = run(server, "leak", input="9\n").report["cgroup"]
    if not any(
        Path("/sys/fs/cgroup", name).exists() for name in ("memory.current", "memory/memory.usage_in_bytes")
    ):
        pytest.skip("this is not a container with a memory controller")
    assert 1 << 20 < group["used_bytes"] <= group["peak_bytes"]
