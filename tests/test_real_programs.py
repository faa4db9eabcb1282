"""Debian's own programs on PoCL and lavapipe. The expected counts come from independent loader layers."""

import collections
import sys

import pytest
from harness import run


def ffmpeg(api, video_filter, seconds=1):
    return run(
        "ffmpeg", "-nostdin", "-v", "error", "-init_hw_device", f"{api}=d", "-filter_hw_device", "d",
        "-f", "lavfi", "-i", f"testsrc2=s=128x96:r=10:d={seconds}",
        "-vf", f"format=yuv420p,hwupload,{video_filter},hwdownload,format=yuv420p", "-f", "null", "-",
    )  # fmt: skip


def leaked(result):
    counts = collections.Counter()
    for finding in result.findings:
        if finding["kind"] != "growth":
            counts[finding["type"]] += finding["count"]
    return counts


@pytest.mark.parametrize(("seconds", "events"), [(1, 108), (2, 218), (4, 438)])
def test_ffmpeg_deshake_leaks(seconds, events):
    result = ffmpeg("opencl", "deshake_opencl", seconds)
    assert (result.status, leaked(result), result.blind_spots) == (
        23,
        {"cl_event": events, "cl_kernel": 1},
        "",
    )
    growing = [finding for finding in result.findings if finding["severity"] == "error"]
    assert {finding["type"] for finding in growing} == {"cl_event"}
    assert sum(finding["count"] for finding in growing) >= events - 6
    assert all(finding["site"]["module"].startswith("libavfilter") for finding in growing)
    report = result.stderr[result.stderr.index("error: ") :].splitlines()
    assert len(report) <= 24
    assert max(len(line) for line in report) <= 80


@pytest.mark.parametrize("api", ["opencl", "vulkan"])
def test_ffmpeg_blur_is_clean(api):
    ffmpeg(api, f"avgblur_{api}").assert_clean()


def test_clpeak():
    result = run("clpeak", "--kernel-latency")
    result.assert_clean()
    assert result.created == 20006


def test_vulkaninfo():
    run("vulkaninfo", "--summary").assert_clean()


def test_vkcube():
    run("xvfb-run", "-a", "vkcube", "--c", "20").assert_clean()


PYOPENCL = """
import numpy, pyopencl, pyopencl.array
queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
for _ in range(50):
    array = pyopencl.array.to_device(queue, numpy.ones(1000, "f4"))
    assert pyopencl.array.sum(array + array).get() == 2000
"""

OPENCV = """
import cv2, numpy
for _ in range(50):
    image = cv2.UMat(numpy.ones((256, 256, 3), "u1"))
    cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), (5, 5), 1).get()
"""


def test_pyopencl():
    run(sys.executable, "-c", PYOPENCL).assert_clean()


def test_pyopencl_leak_says_that_python_lines_are_missing():
    leak = "import ctypes\nfor _ in range(30): ctypes.pythonapi.Py_IncRef(ctypes.py_object(array + array))"
    result = run(sys.executable, "-c", PYOPENCL + leak)
    assert (result.status, leaked(result)["cl_mem"]) == (23, 30)
    assert "not the lines of the program" in result.blind_spots


def test_opencv_keeps_only_constant_caches():
    result = run(sys.executable, "-c", OPENCV, env={"OPENCV_OPENCL_DEVICE": ":CPU:"})
    counts = leaked(result)
    assert (result.status, result.blind_spots, result.created > 100) == (0, "", True)
    assert not any(finding["growing"] for finding in result.findings)
    # A buffer is left when the callback that releases it has not yet run.
    assert counts.pop("cl_mem", 0) <= 3
    assert 1 <= counts.pop("cl_program") <= 10
    assert counts == {"cl_context": 1, "cl_command_queue": 1}
