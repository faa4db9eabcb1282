"""One function fills a pool and gives all back; another takes those blocks. Usage: pools.py POOL [fixed]"""

import os
import sys

if sys.argv[1] == "tinygrad":
    os.environ["DEV"] = "CL"
    from tinygrad import Tensor

    def allocate():
        tensor = Tensor.empty(1024)
        tensor.uop.buffer.allocate()
        return tensor

else:
    import pyopencl as cl
    import pyopencl.array
    import pyopencl.tools

    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue))

    def allocate():
        return cl.array.zeros(queue, (32, 32), "f", allocator=pool) if sys.argv[1] == "array" else pool(4096)


def innocent():
    allocate()


def guilty():
    kept.append(allocate())  # @guilty
    if sys.argv[2:]:
        kept[-1].release() if sys.argv[1] == "pyopencl" else kept.pop()


def model():
    """Each weight is filled by a kernel, as a leak's blocks would be, but the later work uses them all."""
    weights = []
    for _ in range(60):
        weights.append(cl.array.zeros(queue, 64, "f", allocator=pool) + 1)
        weights[-1].finish()
    for _ in range(10):
        for weight in weights:
            weight *= 2
            weight.finish()
    os._exit(0)


if sys.argv[1] == "model":
    model()
kept = []
for _ in range(100):
    innocent()
    guilty()
if not sys.argv[2:] and sys.argv[1] != "array":
    os._exit(0)
