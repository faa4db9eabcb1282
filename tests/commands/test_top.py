"""caulk top, in tmux and without a terminal."""

import re

import pytest
from harness import CAULK, background, eventually, execute, line_of, run


@pytest.fixture
def serve(server, tmp_path):
    run(server, "rare", input="9000\n", flags=("-o", tmp_path / "out"))
    with background(CAULK, "run", "-o", tmp_path / "out", server, "leak") as launcher:

        def serve(requests):
            print(requests, file=launcher.stdin, flush=True)
            launcher.stdout.readline()

        serve(200)
        serve(400)
        yield serve


@pytest.fixture
def tmux(tmp_path_factory):
    socket = tmp_path_factory.mktemp("t") / "s"

    def tmux(*arguments):
        done = execute("tmux", "-u", "-f", "/dev/null", "-S", socket, *arguments, env={"LANG": "C"})
        assert done.returncode == 0, done.stderr
        return done.stdout

    yield tmux
    execute("tmux", "-S", socket, "kill-server")


def test_in_a_terminal(serve, tmux, tmp_path):
    line = line_of("server.c", "leak")

    def shows(pattern):
        return eventually(lambda: re.search(pattern, tmux("capture-pane", "-p"), re.DOTALL))

    tmux("new-session", "-d", "-x", "120", "-y", "30", f"{CAULK} top {tmp_path}/out; echo ended $?; sleep 99")
    shows(rf"\*RATE.*CALL SITE\n +60 +240 KiB +\+\S+ ▁[▁-█]{{14}}█ cl_mem +leak  server.c:{line}\n")
    shows(r"error: 60 cl_mem.*created by clCreateBuffer.*leak .*main ")
    serve(400)
    shows(r"CALL SITE\n +100 ")
    tmux("send-keys", "b")
    shows(r"\*BYTES.*CALL SITE\n +24 +24 MiB.*note: 24 cl_mem.*load_model")
    tmux("send-keys", "c", "Down")
    shows(r"\*COUNT.*CALL SITE\n +100 .*note: 64 cl_mem.*look_up")

    for width, height, pattern in (
        (60, 10, r"RATE +TYPE"),
        (5, 2, ""),
        (140, 40, r"HISTORY.*note: 64 cl_mem"),
    ):
        tmux("resize-window", "-x", str(width), "-y", str(height))
        shows(pattern)
    tmux("send-keys", "q")
    shows(r"^ended 0\s*$")


def test_prints_once_without_a_terminal_and_only_the_live_run(serve, tmp_path):
    done = execute(CAULK, "top", tmp_path / "out")
    lines = done.stdout.splitlines()
    assert (done.returncode, "\033" in done.stdout, "rare" in done.stdout) == (0, False, False)
    assert re.match(r"server \(process \d+\), running; .* 1 error", lines[0])
    assert [line.split()[0] for line in lines[3:-2]] == ["COUNT", "60", "24", "64", "1", "1"]
    assert lines[-1].startswith("caulk: faulty: 1 error")
