"""A tidy and a careless caller of one function, through ctypes. Usage: callers.py LIBRARY SCENARIO [fixed]"""

import asyncio
import ctypes
import sys
import threading

widgets = ctypes.CDLL(sys.argv[1])
widgets.widget_open.restype = ctypes.c_void_p
widgets.widget_destroy.argtypes = [ctypes.c_void_p]
FIXED = sys.argv[3:] == ["fixed"]


def finish(widget):
    if FIXED:
        widgets.widget_destroy(widget)


def tidy():
    widgets.widget_destroy(widgets.widget_open(b"tidy"))


def careless():
    tidy()
    finish(widgets.widget_open(b"careless"))  # @careless


class Größe:
    def __init__(self):
        finish(widgets.widget_open(b"method"))  # @method


def generator():
    def produce():
        while True:
            yield widgets.widget_open(b"generator")  # @generator

    finish(next(produce()))


def coroutine():
    async def handle():
        await asyncio.sleep(0)
        finish(widgets.widget_open(b"coroutine"))  # @coroutine

    asyncio.run(handle())


def thread():
    def work():
        finish(widgets.widget_open(b"thread"))  # @thread

    worker = threading.Thread(target=work)
    worker.start()
    worker.join()


@ctypes.CFUNCTYPE(None, ctypes.c_void_p)
def called_back(_):
    finish(widgets.widget_open(b"callback"))  # @callback


def callback():
    widgets.widget_notify(called_back, None)  # @notify


def deep(depth=400):
    if depth:
        return deep(depth - 1)
    return finish(widgets.widget_open(b"deep"))  # @deep


def shared():
    def make():
        return widgets.widget_open(b"shared")  # @shared

    widgets.widget_destroy(make())
    finish(make())  # @shared_caller


def main():
    scenario = Größe if sys.argv[2] == "method" else globals()[sys.argv[2]]
    for _ in range(100):
        scenario()  # @loop


main()
