"""Names and lines from every kind of debug information, and never from the wrong binary."""

import shutil
import socket
import subprocess
import time
import urllib.request

import pytest
from harness import PROGRAMS, caulk, compile_program, execute, frames, functions, line_of, run, run_widgets

FUNCTIONS = ["open_by_tail_call", "inner", "outer", "main"]
LINES = [line_of("inlined.c", mark) for mark in ("tail_call", "inner", "outer", "main")]


def assert_lines(result):
    stack = frames(result.only())[:4]
    assert (functions(stack), [frame["line"] for frame in stack]) == (FUNCTIONS, LINES)
    assert [frame["inlined"] for frame in stack] == [False, True, False, False]
    assert {frame["file"].rsplit("/")[-1] for frame in stack} == {"inlined.c"}
    assert result.blind_spots == ""


@pytest.fixture
def make(tmp_path, libwidget):
    return lambda *flags, source="inlined.c": compile_program(tmp_path / "app", source, *flags, libwidget)


def must(*command):
    done = execute(*command)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize(
    "flags",
    ["-O0", "-O2", "-O2 -gdwarf-4", "-O2 -no-pie", "-O2 -gz", "-O1 -ffunction-sections -Wl,--gc-sections"],
)
def test_compilers(with_widget, compiler, flags):
    program = with_widget(f"inlined-{compiler}{flags}", "inlined.c", *flags.split(), compiler=compiler)
    assert_lines(run_widgets(program))


def test_split_dwarf(make):
    assert_lines(run_widgets(make("-gsplit-dwarf")))


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cxx_names(with_widget, compiler):
    program = with_widget(f"objects-{compiler}", "objects.cpp", "-lOpenCL", compiler=compiler)
    finding = run_widgets(program).only()
    grow, refill, main = functions(frames(finding))[:3]
    assert grow.startswith("gpu::Pool<widget*>::grow<std::")
    assert (refill, main) == ("gpu::(anonymous namespace)::refill", "main")
    assert finding["site"]["line"] == line_of("objects.cpp", "grow")
    assert run_widgets(program, flags=("--skip-frame", "Pool::grow")).only()["site"]["function"] == refill


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_bindings_are_not_the_call_site(with_widget, level):
    program = with_widget(f"bindings{level}", "objects.cpp", level, "-lOpenCL", compiler="g++")
    finding = run(program, "bindings").only()
    assert frames(finding)[0]["function"] == "cl::Buffer::Buffer"
    assert (finding["site"]["function"], finding["site"]["line"]) == (
        "main",
        line_of("objects.cpp", "bindings"),
    )
    assert finding["related"] == []


def test_without_debug_information(make):
    result = run_widgets(make("-g0"))
    site = result.only()["site"]
    assert (site["function"], site["file"], site["line"]) == ("open_by_tail_call", None, None)
    assert "build app with -g" in result.stderr


def test_stripped_gives_offsets_not_the_nearest_name(make, tmp_path):
    program = make("-Wl,--export-dynamic-symbol=outer")
    shutil.copy(program, tmp_path / "whole")
    must("strip", program)
    result = run_widgets(program)
    stack = frames(result.only())
    assert functions(stack)[:3] == [None, "outer", None]
    assert f"app+{stack[0]['offset']:#x}" in result.stderr
    line = execute("addr2line", "-e", tmp_path / "whole", hex(stack[0]["offset"])).stdout
    assert f"inlined.c:{LINES[0]}" in line


def test_separate_debug_file(make, tmp_path):
    program = make("-O2")
    must("objcopy", "--only-keep-debug", program, tmp_path / "app.debug")
    must("objcopy", "--strip-all", f"--add-gnu-debuglink={tmp_path}/app.debug", program)
    assert_lines(run_widgets(program))


@pytest.fixture
def serve(tmp_path):
    """serve(folder) starts a real debuginfod on loopback, and returns the environment that names it."""
    servers = []

    def serve(folder):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        command = ["debuginfod", "-p", str(port), "-d", tmp_path / "index", "-F", folder]
        servers.append(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))
        url = f"http://127.0.0.1:{port}"
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for _ in range(300):
            try:
                if b'found_debuginfo_total{source="files"} 1' in direct.open(f"{url}/metrics").read():
                    return {
                        "DEBUGINFOD_URLS": url,
                        "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache"),
                        "no_proxy": "*",
                    }
            except OSError:
                pass
            time.sleep(0.1)
        pytest.fail("debuginfod did not index the file")

    yield serve
    for server in servers:
        server.kill()
        server.wait()


def test_debuginfod_only_when_the_user_has_set_it(make, serve, tmp_path):
    program = make("-O2")
    (tmp_path / "served").mkdir()
    shutil.copy(program, tmp_path / "served")
    must("strip", program)
    environment = serve(tmp_path / "served")
    assert run_widgets(program, flags=("-o", tmp_path / "out")).only()["site"]["line"] is None
    assert_lines(caulk("report", tmp_path / "out", env=environment))
    program.unlink()
    assert_lines(caulk("report", tmp_path / "out", env=environment))


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_rebuilt_binary_never_gives_wrong_lines(make, tmp_path, build_id):
    before = run_widgets(make(f"-Wl,--build-id={build_id}"), flags=("-o", tmp_path / "out"))
    assert_lines(before)
    program = make(f"-Wl,--build-id={build_id}", source="shapes.c")
    result = caulk("report", tmp_path / "out")
    unknown = {"function": None, "file": None, "line": None}
    assert result.only()["site"] == before.only()["site"] | unknown
    assert f"{program} has been rebuilt" in result.blind_spots
    program.unlink()
    assert f"{program} cannot be read" in caulk("report", tmp_path / "out").blind_spots


def test_edited_source_is_not_quoted(make, tmp_path):
    source = shutil.copy(PROGRAMS / "inlined.c", tmp_path)
    program = make(source=source)
    assert "| return widget_open(name);" in run_widgets(program).stderr
    with open(source, "r+") as file:
        file.write("\n")
    assert " | " not in run_widgets(program).stderr
