"""Adds up 200 batches on an OpenCL device. docs/tutorial.md finds its leak."""

from typing import Any

import numpy
import pyopencl
import pyopencl.array

queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
history: list[Any] = []


def add_up(number: int) -> float:
    batch = pyopencl.array.to_device(queue, numpy.full(65536, number, numpy.float32))
    history.append(batch[:4])
    return float(pyopencl.array.sum(batch).get())


print(f"the total is {sum(add_up(number) for number in range(200)):.0f}")
