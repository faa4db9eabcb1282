"""What caulk adds to whole programs, with its start-up and its report."""

import shlex

from measure import ROOT, Command, Setting, best_ratio, judge, median_seconds, output_of, seconds

REPEATS = 7

FFMPEG = shlex.split(
    "ffmpeg -nostdin -v error -init_hw_device opencl=d -filter_hw_device d "
    "-f lavfi -i testsrc2=s=320x240:r=30:d=12 "
    "-vf format=yuv420p,hwupload,avgblur_opencl,hwdownload,format=yuv420p -f null -"
)

PYOPENCL = """
import numpy, pyopencl, pyopencl.array
queue = pyopencl.CommandQueue(pyopencl.create_some_context(False))
a = pyopencl.array.to_device(queue, numpy.ones(1 << 18, numpy.float32))
for _ in range(3000):
    pyopencl.array.sum(a + a).get()
"""


def loop_seconds(command: Command) -> float:
    return float(output_of(command).split()[-2])


def start_up(setting: Setting) -> None:
    run = setting.caulk("run", "--")
    loop = ("sh", "-c", "for i in $(seq 100); do /bin/true; done")
    first = median_seconds((*run, "/bin/true"), 21) - median_seconds(("/bin/true",), 21)
    child = (median_seconds((*run, *loop), 21) - median_seconds(loop, 21) - first) / 101
    judge("Start-up", first * 1000, 10, "ms")
    judge("Start-up of a child that uses no known API", child * 1000, 2, "ms")


def main(setting: Setting) -> None:
    start_up(setting)
    for name, command in (("ffmpeg", FFMPEG), ("pyopencl", ["/usr/bin/python3", "-c", PYOPENCL])):
        output_of(command)  # Fills PoCL's cache of kernels.
        ratio = best_ratio(seconds, setting.run(), command, REPEATS)
        judge(f"{name}, {seconds(command):.1f} s", (ratio - 1) * 100, 2, "% more")

    python = setting.build / "conda/pytorch/bin/python"
    if not python.exists():
        print("PyTorch is not installed; 'make test-slow' installs it.")
        return
    # Whether malloc gives pages back in each step varies from run to run, and with it the time by a quarter.
    steady = (
        "env",
        "OMP_NUM_THREADS=1",
        "MALLOC_TRIM_THRESHOLD_=1000000000",
        "MALLOC_MMAP_THRESHOLD_=30000000",
    )
    train = (*steady, python, ROOT / "examples/pytorch-losses/train.py", "--fixed", "--steps", "500")
    ratio = best_ratio(loop_seconds, setting.run("--torch-cpu"), train, 2 * REPEATS)
    judge("PyTorch's training loop with --torch-cpu", (ratio - 1) * 100, 5, "% more")
