"""Keeps 100 handles in the way that is named. Usage: keepers.py WAY LIBRARY|torch [CROWD]"""

import collections
import ctypes
import functools
import gc
import sys
import threading
import weakref

if sys.argv[2] == "torch":
    import torch

    weights = torch.ones(64, 64, requires_grad=True)

    def make():
        return torch.ones(32, 64)

else:
    widgets = ctypes.CDLL(sys.argv[2])
    widgets.widget_open.restype = ctypes.c_void_p

    def make():
        return ctypes.c_void_p(widgets.widget_open(b"kept"))


class Trainer:
    cache = {}  # noqa: RUF012

    def __init__(self):
        self.outputs = []


class Slotted:
    __slots__ = ("block", "next")

    def __init__(self, following):
        self.block, self.next = make(), following


def make_logger():
    logged = []
    return lambda block: logged.append(block)


def refuse(block):
    raise ValueError


def gather():
    seen = []
    while True:
        seen.append((yield))


def work():
    mine = [make() for _ in range(100)]
    ready.set()
    threading.Event().wait()
    return mine


@functools.cache
def memo(number):
    return make()


def step(way, number):
    global chain
    if way == "list":
        history.append(make())
    elif way == "attribute":
        trainer.outputs.append(make())
    elif way == "class":
        Trainer.cache[f"key{number}"] = make()
    elif way == "closure":
        log(make())
    elif way == "deque":
        queue.append((number, make()))
    elif way == "generator":
        gatherer.send(make())
    elif way == "chain":
        chain = Slotted(chain)
    elif way == "memo":
        memo(number)
    elif way == "weak":
        history.append(Trainer())
        extras[history[-1]] = make()
    elif way == "exception":
        try:
            refuse(make())
        except ValueError as error:
            history.append(error)
    elif way == "cycle":
        node = {"block": make()}
        node["self"] = node
    elif way == "graph":
        history.append((make() @ weights).sum())
    elif way == "array":
        history.append((make() * 2).numpy())


history, queue, extras, chain = [], collections.deque(), weakref.WeakKeyDictionary(), None
trainer, log, gatherer, ready = Trainer(), make_logger(), gather(), threading.Event()
next(gatherer)
gc.disable()
crowd = [Trainer() for _ in range(int(sys.argv[3]) // 2 if sys.argv[3:] else 0)]
if sys.argv[1] == "thread":
    threading.Thread(target=work, daemon=True).start()
    ready.wait()
for number in range(100):
    step(sys.argv[1], number)
