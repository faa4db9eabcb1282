"""Stands in for Apple's atos, as its manual describes it. The answers come from llvm-symbolizer."""

import json
import subprocess
import sys
from pathlib import Path

binary = Path(sys.argv[sys.argv.index("-o") + 1])
for address in map(str.strip, sys.stdin):
    command = ["llvm-symbolizer", "--output-style=JSON", f"--obj={binary}", address]
    [answer] = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    frames = [frame for frame in answer["Symbol"] if frame["Line"]]
    for frame in frames:
        print(f"{frame['FunctionName']} (in {binary.name}) ({frame['FileName']}:{frame['Line']})")
    print("" if frames else address)
