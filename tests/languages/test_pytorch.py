"""Tensors inside PyTorch's pools: real PyTorch on the CPU, and a stand-in for the device's allocator."""

import pytest
from harness import BUILD, CAULK, EXAMPLES, PROGRAMS, STANDINS, background, caulk, execute, line_of, need, run

ENVIRONMENT = BUILD / "conda/pytorch"
TRAIN = EXAMPLES / "pytorch-losses/train.py"
SHAPES = PROGRAMS / "torch_shapes.py"

SERVER = """import os, sys, torch
cache = []
def answer(number):
    scratch = torch.ones(64, 64) * number
    t = scratch.sum(0)
    if os.environ.get("RANK") != "0":
        cache.append(t)
for number in range(300):
    answer(number)
print("ready", flush=True)
sys.stdin.read()
"""


@pytest.fixture(scope="module")
def python():
    need(ENVIRONMENT / "bin/python")
    return ENVIRONMENT / "bin/python"


def test_training_loop_that_keeps_each_loss(python):
    finding = run(python, TRAIN, flags=["--torch-cpu"]).only()
    assert (finding["api"], finding["type"], finding["growing"]) == ("pytorch", "host_memory", True)
    assert (finding["count"], finding["bytes"], finding["site"]["line"]) == (200, 800, line_of(TRAIN, "loss"))
    run(python, TRAIN, "--fixed", flags=["--torch-cpu"]).assert_clean()


def run_shape(python, shape, ending, folder):
    return run(python, "-B", SHAPES, shape, *ending, flags=["--torch-cpu"], cwd=folder)


@pytest.mark.parametrize("ending", [(), ("kill",)])
@pytest.mark.parametrize("shape", ["built", "copied", "checkpoint", "one_pass", "one_step", "replay_buffer"])
def test_sound_script(python, tmp_path, shape, ending):
    result = run_shape(python, shape, ending, tmp_path)
    assert (result.report["verdict"], result.created > 100) == ("clean", True), result.stderr


@pytest.mark.parametrize("ending", [(), ("kill",)])
@pytest.mark.parametrize("shape", ["losses", "losses_then_evaluation", "few_and_large", "concatenated"])
def test_leaking_script(python, tmp_path, shape, ending):
    result = run_shape(python, shape, ending, tmp_path)
    lines = [f["site"]["line"] for f in result.findings if f["severity"] == "error"]
    assert lines == [line_of(SHAPES, shape.split("_then")[0])], result.stderr
    assert "heap" not in result.stderr


def test_server_that_appends_to_a_cache(python, tmp_path):
    (tmp_path / "serve.py").write_text(SERVER)
    with background(
        CAULK, "run", "--torch-cpu", "-o", tmp_path / "out", python, tmp_path / "serve.py"
    ) as launcher:
        launcher.stdout.readline()
        result = caulk("report", tmp_path / "out")
    assert (result.status, result.summary()) == (23, [("held", "error", "host_memory", 300)])
    assert (result.only()["bytes"], result.only()["site"]["line"]) == (300 * 256, 5)


def test_without_the_option_host_tensors_are_a_blind_spot(python):
    result = run(python, "-c", "import torch; torch.ones(9)")
    assert (result.created, "--torch-cpu tracks them" in result.blind_spots) == (0, True)


def test_torchrun_names_the_rank_that_differs(python, tmp_path):
    (tmp_path / "serve.py").write_text(SERVER)
    torchrun = (
        python,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        "--master-port=0",
        "--no-python",
    )
    done = execute(
        *torchrun,
        CAULK,
        "run",
        "--torch-cpu",
        "--fail-on=never",
        "-o",
        tmp_path / "out",
        python,
        tmp_path / "serve.py",
        input="",
    )
    assert (done.returncode, done.stderr.count("caulk: rank ")) == (0, 2), done.stderr
    finding = caulk("report", tmp_path / "out").only()
    assert (finding["ranks"], finding["odd_rank"], finding["count"]) == ([1], 1, 300)


@pytest.mark.parametrize("form", ["faulty", "fixed"])
def test_device_tensors_are_blamed_and_not_their_segments(python, build, form):
    """The allocator is a stand-in, and reports through the real libc10."""
    [c10] = ENVIRONMENT.glob("lib/libc10.so")
    cann = build("libcann.so", STANDINS / "cann.c", "-shared", "-fPIC")
    pool = build(
        "libc10_cuda.so", STANDINS / "torch_pool.c", "-shared", "-fPIC", cann, c10, f"-Wl,-rpath,{c10.parent}"
    )
    code = f"""import ctypes
pool = ctypes.CDLL({str(pool)!r})
pool.pool_allocate.restype = ctypes.c_void_p
for _ in range(200):
    tensor = ctypes.c_void_p(pool.pool_allocate())
    if {form == "fixed"}:
        pool.pool_free(tensor)"""
    result = run(python, "-c", code)
    found = [(f["api"], f["type"], f["count"], f["bytes"], f["site"]["line"]) for f in result.findings]
    assert (found, result.created) == (
        [("pytorch", "device_memory", 200, 200 * 512, 5)] * (form == "faulty"),
        200,
    )


def test_pool_that_cannot_be_seen_into_is_a_blind_spot(python, build):
    library = build("xla_cuda_plugin.so", "widget.c", "-shared", "-fPIC")
    assert (
        "JAX pools its memory"
        in run(python, "-c", f"import ctypes; ctypes.CDLL({str(library)!r}, 1)").blind_spots
    )
