"""Prints the allocator's waste and speed. docs/library.md gives the method."""

import argparse
import json
import re
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from synthetic import synthetic


def result_of(program: Path, trace: Path) -> Any:
    return json.loads(subprocess.run([program, trace], check=True, stdout=subprocess.PIPE).stdout)


def row(build: Path, versus: Path, trace: Path) -> str:
    result = result_of(build / "bin/caulk-replay", trace)
    waste = result["peak_reserved_bytes"] / result["peak_live_bytes"]
    text = f"{trace.stem:<12} {result['pairs']:>9,} {waste:>14.3f} {result['backend_allocations']:>15}"
    if not versus.exists():
        return f"{text} {result['ns_per_pair']:>9.0f} {'-':>7} {'-':>6}"
    rounds = result_of(versus, trace)
    ours, theirs = (statistics.median(times) for times in zip(*rounds, strict=True))
    return f"{text} {ours:>9.0f} {theirs:>7.0f} {statistics.median(a / b for a, b in rounds):>6.2f}"


def instructions_per_key(keys: Path, amount: str) -> float:
    counting = ("valgrind", "--tool=callgrind", "--toggle-collect=cycle*", "--callgrind-out-file=/dev/null")
    log = subprocess.run([*counting, keys, amount], check=True, capture_output=True, text=True).stderr
    return int(re.findall(r"Collected : (\d+)", log)[0]) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("traces", type=Path, nargs="?", help="a folder of more traces, named *.csv")
    options = parser.parse_args()
    traces = sorted(options.traces.glob("*.csv")) if options.traces else []
    if options.traces and not traces:
        parser.error(f"{options.traces} has no *.csv")
    programs = options.build / "bench/allocator"

    print("\nTrace            pairs  reserved/live  back-end allocs  caulk ns  VMA ns  ratio", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        own = Path(folder) / "synthetic.csv"
        own.write_text(synthetic())
        for trace in (own, *traces):
            print(row(options.build, programs / "versus-vma", trace), flush=True)
    if not (programs / "versus-vma").exists():
        print("Vulkan Memory Allocator was not compared: CMake found no vk_mem_alloc.h.")
        print("Install conda-forge's vulkan-memory-allocator, and put its prefix in CMAKE_PREFIX_PATH.")
    print(flush=True)
    subprocess.run([programs / "keys"], check=True)
    if shutil.which("valgrind"):
        few, many = (instructions_per_key(programs / "keys", amount) for amount in ("few", "many"))
        print(f"{'instructions':<24} {few:>12.0f} {many:>15.0f} {many / few:>7.2f}")


if __name__ == "__main__":
    main()
