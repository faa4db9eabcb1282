"""Prints what caulk and its peers add to a create and release. docs/performance.md gives the method."""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

APIS = {"opencl": "cl_mem", "vulkan": "VkBuffer"}
TARGET = 2.5
REPEATS = 21
ROUNDS = 10  # as in pairs.c

LIFETIMES_ONLY = {
    "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
    "VK_LAYER_DISABLES": ":".join(
        f"VK_VALIDATION_FEATURE_DISABLE_{part}_EXT"
        for part in ("THREAD_SAFETY", "API_PARAMETERS", "CORE_CHECKS", "UNIQUE_HANDLES", "SHADERS")
    ),
}


@dataclass
class Tool:
    name: str
    prefix: list[str] = field(default_factory=list)
    pairs: int = 20_000
    program: str = "pairs"
    environment: dict[str, str] = field(default_factory=dict)
    apis: tuple[str, ...] = tuple(APIS)
    repeats: int = REPEATS


class Bench:
    def __init__(self, build: Path, scratch: Path) -> None:
        self.build = build
        self.report = scratch / "report.json"
        self.native = Tool("native")
        self.caulk = Tool(
            "caulk, full stacks", [str(build / "bin/caulk"), "run", "--json", str(self.report), "--"]
        )
        lsan = {"LSAN_OPTIONS": "detect_leaks=0"}
        full_lsan = {"LSAN_OPTIONS": "detect_leaks=0:fast_unwind_on_malloc=0"}
        self.peers = [
            Tool("Vulkan validation, lifetimes only", environment=LIFETIMES_ONLY, apis=("vulkan",)),
            Tool("heaptrack", ["heaptrack", "-o", str(scratch / "heaptrack")], pairs=2_000, repeats=3),
            Tool("LeakSanitizer, frame pointers only", program="pairs-lsan", environment=lsan),
            Tool(
                "LeakSanitizer, full stacks",
                pairs=400,
                program="pairs-lsan",
                environment=full_lsan,
                repeats=3,
            ),
            Tool("valgrind", ["valgrind", "-q", "--leak-check=no", "--num-callers=30"], pairs=400, repeats=1),
        ]

    def once(self, tool: Tool, api: str, stacks: int, threads: int) -> float | None:
        command = [
            *tool.prefix,
            str(self.build / "bench" / tool.program),
            api,
            str(tool.pairs),
            str(stacks),
            str(threads),
        ]
        try:
            done = subprocess.run(
                command, env=os.environ | tool.environment, capture_output=True, text=True, check=False
            )
        except FileNotFoundError:
            return None
        found = re.search(r"^nanoseconds (\S+)", done.stdout, re.MULTILINE)
        if tool is self.caulk:
            created = sum(process["created"] for process in json.loads(self.report.read_text())["processes"])
            if done.returncode or created < tool.pairs * ROUNDS * threads:
                sys.exit(f"caulk did not see the benchmark's handles:\n{done.stderr}")
        return float(found[1]) if found else None

    def table(self, title: str, tools: list[Tool], stacks: int = 1, threads: int = 1) -> dict[str, float]:
        """Prints one table, and returns caulk's ratio for each API."""
        times: dict[tuple[str, str], list[float]] = {}
        ratios: dict[tuple[str, str], list[float]] = {}
        for tool in tools[1:]:
            for api in tool.apis:
                for _ in range(tool.repeats):
                    # Back to back, since a shared machine changes its speed from one second to the next.
                    native = self.once(self.native, api, stacks, threads)
                    watched = self.once(tool, api, stacks, threads)
                    if native and watched:
                        for name, sample in ((self.native.name, native), (tool.name, watched)):
                            times.setdefault((name, api), []).append(sample)
                            ratios.setdefault((name, api), []).append(sample / native)

        def ratio(tool: Tool, api: str) -> float:
            return statistics.median(ratios[tool.name, api])

        def cell(tool: Tool, api: str) -> str:
            if (tool.name, api) in times:
                return f"{statistics.median(times[tool.name, api]):,.0f} ns {ratio(tool, api):6.2f}x"
            return "did not run" if api in tool.apis else "-"

        print(f"\n{title:36}" + "".join(f"{handle:>20}" for handle in APIS.values()))
        for tool in tools:
            print(f"{tool.name:36}" + "".join(f"{cell(tool, api):>20}" for api in APIS), flush=True)
        return {api: ratio(self.caulk, api) for api in APIS}


def milliseconds(command: list[str]) -> float:
    def once() -> float:
        start = time.perf_counter()
        subprocess.run(command, capture_output=True, check=True)
        return (time.perf_counter() - start) * 1000

    return statistics.median(once() for _ in range(21))


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(build, Path(scratch))
        own = [bench.native, bench.caulk]
        print("One create and release, 16 frames deep, on PoCL and lavapipe")
        ratios = bench.table("One stack", own + bench.peers)
        bench.table("Spread over 1,024 stacks", own, stacks=1024)
        bench.table("Two threads", own, threads=2)

    launch = [str(build / "bin/caulk"), "run", "--"]
    loop = ["sh", "-c", "for i in $(seq 100); do /bin/true; done"]
    start_up = milliseconds([*launch, "/bin/true"]) - milliseconds(["/bin/true"])
    per_child = (milliseconds(launch + loop) - milliseconds(loop) - start_up) / 101
    print(
        f"\ncaulk run adds {start_up:.1f} ms, and {per_child:.2f} ms for each child that uses no known API."
    )
    for api, ratio in ratios.items():
        outcome = "met" if ratio <= TARGET else "MISSED"
        print(f"{APIS[api]}: {ratio:.2f}x native; the target of {TARGET}x is {outcome}.")


if __name__ == "__main__":
    main()
