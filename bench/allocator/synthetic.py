"""Prints a synthetic allocation trace. Usage: synthetic.py [PAIRS [SEED]]

Sizes are log-uniform from 256 B to 64 MiB, and about 1,000 blocks are live. Four frees in five take the
newest block, and the fifth a random one.
"""

import random
import sys

LIVE = 1000


def synthetic(pairs: int = 1_000_000, seed: int = 1) -> str:
    draw = random.Random(seed).random  # the one method whose sequence Python promises to keep
    blocks: list[list[int]] = []
    live: list[list[int]] = []
    for time in range(2 * pairs):
        if len(blocks) < pairs and draw() * 2 * LIVE >= len(live):
            blocks.append([time, time, int(2 ** (8 + 18 * draw()))])
            live.append(blocks[-1])
        else:
            live.pop(-1 if draw() < 0.8 else int(draw() * len(live)))[1] = time
    rows = (f"{number},{lower},{upper},{size}\n" for number, (lower, upper, size) in enumerate(blocks))
    return "id,lower,upper,size\n" + "".join(rows)


if __name__ == "__main__":
    sys.stdout.write(synthetic(*map(int, sys.argv[1:3])))
