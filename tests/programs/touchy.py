"""Prints whatever it notices while its handles are surveyed. Usage: touchy.py LIBRARY"""

import ctypes
import gc
import os
import signal
import sys
import weakref

import caulk

widgets = ctypes.CDLL(sys.argv[1])
widgets.widget_open.restype = ctypes.c_void_p
noticed = []


def tell(name, answer):
    def method(*_):
        noticed.append(name)
        return answer

    return method


def spies():
    answers = {
        "__repr__": "",
        "__eq__": False,
        "__hash__": 1,
        "__len__": 0,
        "__bool__": True,
        "__getattr__": 0,
    }
    return {name: tell(name, answer) for name, answer in answers.items()}


Meta = type("Meta", (type,), spies())
Spy = Meta(
    "Spy",
    (),
    spies() | {"__dict__": property(tell("__dict__", {})), "__class__": property(tell("__class__", int))},
)
Names = type("Names", (dict,), spies() | {"items": tell("items", ()), "__iter__": tell("__iter__", iter(()))})


class Plain:
    pass


class Interrupted(Exception):
    pass


def interrupt(*_):
    raise Interrupted


def main():
    key, local, garbage = Spy(), Plain(), Plain()
    garbage.self, garbage.handle = garbage, ctypes.c_void_p(widgets.widget_open(b"garbage"))
    alive, uncollected = weakref.ref(local), weakref.ref(garbage)
    del garbage
    kept[key] = Spy()
    kept[key].handles = [ctypes.c_void_p(widgets.widget_open(b"kept")) for _ in range(100)]
    noticed.clear()
    before = set(sys.modules), sys.getswitchinterval(), gc.isenabled(), list(sys.path), list(sys.meta_path)
    paths = [path for finding in caulk.findings() for path in finding.referrers]
    after = set(sys.modules), sys.getswitchinterval(), gc.isenabled(), list(sys.path), list(sys.meta_path)
    del local
    print(
        noticed, before == after, alive() is None, uncollected() is not None, "torch" in sys.modules, sep="\n"
    )
    print(*sorted(paths), sep="\n")


def signalled():
    """The handler raises while the survey is under way."""
    signal.signal(signal.SIGUSR1, interrupt)
    sys.addaudithook(
        lambda event, _: event == "gc.get_objects"
        and not noticed
        and (noticed.append(1) or os.kill(os.getpid(), signal.SIGUSR1))
    )
    try:
        caulk.findings()
    except Interrupted:
        print("interrupted", sys.getswitchinterval())


gc.disable()
kept = Names()
caulk.findings()
main()
signalled()
