"""Looks at any object without running code of its class or of its metaclass."""

import sys
from typing import Any

HEAP_TYPE = 1 << 9  # among the flags of a class that is not compiled in
MemberType = type(vars(type)["__basicsize__"])
GetterType = type(vars(type)["__dict__"])
Module = type(sys)
Method: Any = type((lambda: None).__get__(0))


def of_class(kind: type, name: str) -> Any:
    return vars(type)[name].__get__(kind)


def is_a(kind: type, base: object) -> bool:
    return any(ancestor is base for ancestor in of_class(kind, "__mro__"))


def attributes(subject: object) -> dict[Any, Any]:
    """Its __dict__, or an empty one."""
    for ancestor in of_class(type(subject), "__mro__"):
        getter = of_class(ancestor, "__dict__").get("__dict__")
        if type(getter) is GetterType or type(getter) is MemberType:
            found = getter.__get__(subject)
            return found if is_a(type(found), dict) else dict(found)
    return {}


def slots(subject: object) -> dict[str, Any]:
    """Those of __slots__, and the plain members of a built-in type."""
    found = {}
    for ancestor in of_class(type(subject), "__mro__"):
        for name, member in of_class(ancestor, "__dict__").items():
            if type(member) is MemberType and name != "__dict__":
                try:  # noqa: SIM105
                    found[name] = member.__get__(subject)
                except AttributeError:
                    pass
    return found


def imported(module: str, name: str) -> Any:
    """None unless the program has imported it."""
    return attributes(sys.modules.get(module)).get(name)


def variables(frame: Any) -> dict[str, Any]:
    code, seen = frame.f_code, frame.f_locals
    if not code.co_flags & 1:  # the body of a module or a class
        return {} if seen is frame.f_globals or type(seen) is not dict else dict(seen)
    copy = dict(seen)
    # Before 3.13 the frame keeps that snapshot, and so would keep what the function goes on to drop.
    if type(seen) is dict and sys.getrefcount(seen) <= 3:
        for name in code.co_varnames + code.co_cellvars + code.co_freevars:
            seen.pop(name, None)
    return copy
