"""The blocks of pyopencl's and tinygrad's pools, and pools that cannot be seen into."""

import pytest
from harness import BUILD, PROGRAMS, STANDINS, frames, line_of, need, python_of, run

POOLS = PROGRAMS / "pools.py"

# The first has Debian's pyopencl, which is built with pybind11, and the second one built with nanobind.
CASES = [
    ("loops", "pyopencl"),
    ("notebook", "pyopencl"),
    ("loops", "array"),
    ("notebook", "array"),
    ("loops", "tinygrad"),
]


@pytest.mark.parametrize(("environment", "pool"), CASES)
def test_line_that_keeps_the_blocks_is_blamed(environment, pool):
    python = BUILD / "vendor" / environment / "bin/python"
    need(python)
    result = run(python, POOLS, pool)
    [error] = [f for f in result.findings if f["severity"] == "error"]
    assert (error["count"], line_of(POOLS, "guilty") in [f["line"] for f in frames(error)]) == (100, True)
    assert not [f for f in frames(error) if "caulk" in (f["module"] or f["file"] or "").rpartition("/")[2]]
    if pool == "array":
        assert (error["referrers"], error["shapes"]) == (["__main__.kept[0]"], ["32\u00d732 float32"])
    assert run(python, POOLS, pool, "fixed").report["verdict"] == "clean"


def test_blocks_that_the_work_goes_on_using_are_no_leak():
    result = run(python_of("system"), POOLS, "model")
    assert (result.report["verdict"], result.created > 60) == ("clean", True), result.stderr


def test_pool_that_cannot_be_seen_into_blames_no_line(build, tmp_path):
    """JAX needs a device, so a stand-in under the name of its library takes the memory."""
    cann = build("libcann.so", STANDINS / "cann.c", "-shared", "-fPIC")
    (tmp_path / "pool.c").write_text(
        "int aclrtMalloc(void **, unsigned long, int);\n"
        "int grow(void) { void *p; return 1 + aclrtMalloc(&p, 4096, 0); }"
    )
    pool = build("xla_rocm_plugin.so", tmp_path / "pool.c", "-shared", "-fPIC", cann)
    (tmp_path / "app.py").write_text(
        f"import ctypes\npool = ctypes.CDLL({str(pool)!r})\nfor _ in range(100): pool.grow()"
    )
    result = run(python_of("system"), tmp_path / "app.py")
    assert (result.only()["site"]["module"], "JAX pools" in result.blind_spots) == (pool.name, True)
    assert ("app.py" in result.stderr, "names no line" in result.stderr) == (False, True)
