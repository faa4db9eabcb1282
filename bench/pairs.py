"""What caulk and its peers add to a create and release."""

import json
import math
import os
import re
import statistics
import subprocess
import sys
from dataclasses import dataclass, field

from measure import Setting, judge

APIS = {"opencl": "cl_mem", "vulkan": "VkBuffer"}
LAUNCHES = ("cuLaunchKernel", "vkCmdDispatch")
REPEATS = 21
ROUNDS = 10  # as in pairs.c

LIFETIMES_ONLY = {
    "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
    "VK_LAYER_DISABLES": ":".join(
        f"VK_VALIDATION_FEATURE_DISABLE_{part}_EXT"
        for part in ("THREAD_SAFETY", "API_PARAMETERS", "CORE_CHECKS", "UNIQUE_HANDLES", "SHADERS")
    ),
}

Ratios = dict[tuple[str, str], float]
FRAME_POINTERS = "LeakSanitizer, frame pointers only"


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
    def __init__(self, setting: Setting) -> None:
        build, scratch = setting.build, setting.scratch
        self.build = build
        self.report = scratch / "report.json"
        self.native = Tool("native")
        self.caulk = Tool(
            "caulk, full stacks", [str(build / "bin/caulk"), "run", "--json", str(self.report), "--"]
        )
        self.dry = Tool("caulk, dry", [*self.caulk.prefix[:-1], "--dry", "--"])
        lsan = {"LSAN_OPTIONS": "detect_leaks=0"}
        full_lsan = {"LSAN_OPTIONS": "detect_leaks=0:fast_unwind_on_malloc=0"}
        self.peers = [
            Tool("Vulkan validation, lifetimes only", environment=LIFETIMES_ONLY, apis=("vulkan",)),
            Tool("heaptrack", ["heaptrack", "-o", str(scratch / "heaptrack")], pairs=2_000, repeats=3),
            Tool(FRAME_POINTERS, program="pairs-lsan", environment=lsan),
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
        if tool in (self.caulk, self.dry):
            created = sum(process["created"] for process in json.loads(self.report.read_text())["processes"])
            if done.returncode or created < (1 if api in LAUNCHES else tool.pairs * ROUNDS * threads):
                sys.exit(f"caulk did not see the benchmark's handles:\n{done.stderr}")
        return float(found[1]) if found else None

    def table(self, title: str, tools: list[Tool], stacks: int = 1, threads: int = 1) -> Ratios:
        """Prints one table, and returns the ratio to native for each tool and API."""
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
                return f"{min(times[tool.name, api]):,.0f} ns {ratio(tool, api):6.2f}x"
            return "did not run" if api in tool.apis else "-"

        print(f"\n{title:36}" + "".join(f"{handle:>20}" for handle in APIS.values()))
        for tool in tools:
            print(f"{tool.name:36}" + "".join(f"{cell(tool, api):>20}" for api in APIS), flush=True)
        return {key: statistics.median(samples) for key, samples in ratios.items()}


def added_by_second_thread(bench: Bench, api: str) -> float:
    """What caulk adds to each of two threads, over what it adds to one."""
    # Medians, since the fastest run with two threads can lie far below all the others.
    added: dict[int, list[float]] = {1: [], 2: []}
    for _ in range(3 * REPEATS):
        for threads, samples in added.items():
            native, watched = (bench.once(tool, api, 1, threads) or 0 for tool in (bench.native, bench.caulk))
            samples.append(watched - native)
    return statistics.median(added[2]) / statistics.median(added[1])


def added_to_launches(bench: Bench) -> None:
    added: dict[str, list[float]] = {api: [] for api in ("vulkan", *LAUNCHES)}
    for _ in range(REPEATS):
        for api, samples in added.items():
            native, watched = (bench.once(tool, api, 1, 1) or 0 for tool in (bench.native, bench.caulk))
            samples.append(watched - native)
    for api in LAUNCHES:
        own, pair = (statistics.median(added[name]) for name in (api, "vulkan"))
        judge(f"Added to {api}, {own:.0f} ns", own / pair, 0.33, "x a pair's")


def main(setting: Setting) -> None:
    bench = Bench(setting)
    own = [bench.native, bench.caulk]
    print("One create and release, 16 frames deep, on PoCL and lavapipe")
    one = bench.table("One stack", own + bench.peers)
    many = bench.table("Spread over 1,024 stacks", own, stacks=1024)
    print()
    for api, handle in APIS.items():
        ratio = one[bench.caulk.name, api]
        judge(f"{handle}, one stack", ratio, 1.4, "x native")
        judge("  against LeakSanitizer", ratio / one.get((FRAME_POINTERS, api), math.nan), 1, "x")
        judge(f"{handle}, 1,024 stacks", many[bench.caulk.name, api], 1.6, "x native")
        judge(f"{handle}, added to each of two threads", added_by_second_thread(bench, api), 1.15, "x one's")
    added_to_launches(bench)


def dry(setting: Setting) -> None:
    bench = Bench(setting)
    print("One create and release in a dry run, 16 frames deep")
    for api, call in (("cuda", "cudaMalloc"), ("cann", "aclrtMalloc")):
        times = [bench.once(bench.dry, api, 1, 1) or math.inf for _ in range(REPEATS)]
        judge(f"{call}, the median", statistics.median(times), 300, "ns")
