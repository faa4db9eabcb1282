"""Spells the way from a root to an object, as far as possible as the program itself would write it."""

import _weakref
import sys
from typing import Any

from .inspection import HEAP_TYPE, Module, attributes, imported, is_a, of_class, slots, variables
from .owners import Traits, ask, shape_text

# As in recording.h.
GARBAGE, LIBRARY = 2, 4

KEY_MAX, TEXT_MAX = 32, 200
Frame = type(sys._getframe())
Function = type(shape_text)
Cell = type((lambda value: lambda: value)(0).__closure__[0])  # type: ignore[index]

# Each is a text, the same without its index or key, and its place among its like.
Step = tuple[str, str, int]


class Root:
    def __init__(self, text: str, flags: int = 0, names: dict[str, Any] | None = None) -> None:
        self.text, self.flags, self.names = text, flags, names or {}


class Graph:
    """Stands between a tensor and whatever its autograd graph keeps."""


class Path:
    __slots__ = ("flags", "pattern", "rank", "text")

    def __init__(self, text: str, pattern: str, flags: int, rank: int = 0) -> None:
        self.text, self.pattern, self.flags, self.rank = text, pattern, flags, rank

    def then(self, step: Step) -> "Path":
        """A chain of any length ends up as one path."""
        if len(self.pattern) < TEXT_MAX * 0.6 and len(self.text) + len(step[0]) < TEXT_MAX:
            return Path(self.text + step[0], self.pattern + step[1], self.flags, self.rank + step[2])
        more = "" if self.text.endswith(" ...") else " ..."
        return Path(self.text + more, self.pattern + more, self.flags, self.rank + step[2] + 1)


def printable(text: str) -> str:
    return text if text.isprintable() else repr(text)[1:-1]


def class_name(kind: type) -> str:
    return printable(of_class(kind, "__qualname__"))


def key_text(key: object, depth: int = 0) -> str:
    kind = type(key)
    if kind is tuple and depth < 2:
        parts = [key_text(part, depth + 1) for part in key[:4]]  # type: ignore[index]
        text = "(" + ", ".join(parts) + ("," if len(parts) == 1 else "") + ")"
    elif kind is str or kind is bytes:
        text = repr(key[:KEY_MAX])  # type: ignore[index]
    elif key is None or kind is bool or kind is float or (kind is int and key.bit_length() < 128):  # type: ignore[attr-defined]
        text = repr(key)
    else:
        text = f"<{class_name(kind)}>"
    return text if len(text) <= KEY_MAX else text[: KEY_MAX - 3] + "..."


def fixed(text: str) -> Step:
    return text, text, 0


def named(values: dict[Any, Any], before: str = ".") -> dict[int, Step]:
    """Of several names for one object, the first counts."""
    items = [item for item in dict.items(values) if type(item[0]) is str]
    return {id(value): fixed(before + printable(name)) for name, value in reversed(items)}


def function_name(frame: Any) -> str:
    return (
        printable(getattr(frame.f_code, "co_qualname", frame.f_code.co_name).rpartition("<locals>.")[2])
        + "()"
    )


def closure_steps(function: Any) -> dict[int, Step]:
    steps = named({"__defaults__": function.__defaults__, "__kwdefaults__": function.__kwdefaults__})
    return steps | {id(function.__closure__): fixed(" -> closure")}


class Namer:
    def __init__(self, parents: dict[int, Any], traits: dict[int, Traits]) -> None:
        self.parents, self.traits = parents, traits
        self.paths: dict[int, Path] = {}
        self.members: dict[int, dict[int, Any]] = {}
        self.arrays: dict[int, Any] = {}  # the nearest on the way to an object
        self.roles: dict[int, dict[int, Step]] = {}  # of dicts and tuples that are part of another object

    def attribute_steps(self, holder: Any) -> dict[int, Step]:
        kind = type(holder)
        if kind is Root:
            return named(holder.names, "" if holder.text.endswith(" ") else ".")
        if kind is Frame:
            return named(variables(holder), " -> local ")
        if is_a(kind, type):
            return {}
        own, traits = attributes(holder), self.traits.get(id(kind))
        steps = named(slots(holder)) | named(own) | {id(own): fixed("")}
        self.roles[id(own)] = named(own)
        if traits and traits.hidden:
            steps |= named(ask(traits.hidden, holder) or {})
        if kind is Function:
            steps |= closure_steps(holder)
            cells = dict(zip(holder.__code__.co_freevars, holder.__closure__ or (), strict=True))
            self.roles[id(holder.__closure__)] = named(cells, " variable ")
        elif is_a(kind, BaseException):
            names = "args", "__traceback__", "__cause__", "__context__"
            steps |= named({name: vars(BaseException)[name].__get__(holder) for name in names})
        elif not of_class(kind, "__flags__") & HEAP_TYPE:
            for name in ("gi_frame", "cr_frame", "ag_frame"):
                if frame := of_class(kind, "__dict__").get(name) and getattr(holder, name):
                    steps |= named(variables(frame), " -> local ")
        return steps

    def members_of(self, holder: Any) -> dict[int, Any]:
        """By id: an index, a key with its place, or a step."""
        kind = type(holder)
        found: dict[int, Any] = {}
        for base in (list, tuple, imported("_collections", "deque")):
            if is_a(kind, base):
                items = list(base.__iter__(holder))
                found = dict(zip(map(id, reversed(items)), range(len(items) - 1, -1, -1), strict=True))
        if is_a(kind, dict):
            found = {id(value): [key, place] for place, (key, value) in enumerate(dict.items(holder))}
        if kind is list or kind is tuple or kind is dict:
            return found | self.roles.get(id(holder), {})
        return found | self.attribute_steps(holder)

    def step(self, holder: Any, member: Any) -> Step:
        if type(member) is Graph:
            return fixed(" -> autograd graph")
        if type(member) is Frame and not (type(holder) is Root and holder.names):
            return fixed(f"{'' if type(holder) is Root else ' -> '}{function_name(member)}")
        kind = type(holder)
        if kind is Graph or kind is Cell or (kind is type(member) and class_name(kind) == "traceback"):
            return fixed("")
        if id(holder) not in self.members:
            self.members[id(holder)] = self.members_of(holder)
        members = self.members[id(holder)]
        known = members.get(id(member))
        if type(known) is int:
            return f"[{known}]", "[]", known
        if type(known) is list:
            return f"[{key_text(known[0])}]", "[]", known[1]
        if known is None and type(member) is dict and is_a(kind, type):
            self.roles[id(member)] = named(member)
            return fixed("")
        arrow = "" if kind is Root else " -> key " if is_a(kind, dict) else " -> "
        return known or fixed(f"{arrow}<{class_name(type(member))}>")

    def holder_of(self, member: Any) -> tuple[Any, Step | None]:
        """In a dict with weak keys, it is the key that keeps the value."""
        holder = self.parents[id(member)]
        if type(holder) is dict and len(holder) and type(next(iter(holder))) is _weakref.ref:
            if id(holder) not in self.members:
                self.members[id(holder)] = self.members_of(holder)
            key = self.members[id(holder)].get(id(member), [None])[0]
            if type(key) is _weakref.ref and id(key()) in self.parents:
                return key(), fixed(f" -> <{class_name(type(member))}>")
        return holder, None

    def beginning(self, member: Any) -> Path | None:
        if type(member) is Root:
            return Path(member.text, member.text, member.flags)
        holder = self.parents[id(member)]
        # An instance leads to its class, which is better known by its own name.
        if is_a(type(member), type) and type(holder) is not Root and type(holder) is not Module:
            text = f"{printable(str(of_class(member, '__module__')))}.{class_name(member)}"
            return Path(text, text, 0)
        return None

    def describe(self, subject: Any) -> Path:
        """The path ends at the array that the object is part of, if there is one."""
        chain, member, met = [], subject, set()
        while id(member) not in self.paths:
            if start := self.beginning(member):
                self.paths[id(member)] = start
                break
            met.add(id(member))
            holder, step = self.holder_of(member)
            if id(holder) in met:
                holder, step = self.parents[id(member)], None
            chain.append((holder, member, step))
            member = holder
        for holder, member, step in reversed(chain):
            self.paths[id(member)] = self.paths[id(holder)].then(step or self.step(holder, member))
            traits = self.traits.get(id(type(member)))
            if traits and traits.shape:
                self.arrays[id(member)] = member
            elif id(holder) in self.arrays:
                self.arrays[id(member)] = self.arrays[id(holder)]
        return self.paths[id(self.arrays.get(id(subject), subject))]

    def shape_of(self, subject: Any) -> str:
        """Of the array that a described object is, or is part of."""
        if id(subject) not in self.arrays:
            return ""
        array = self.arrays[id(subject)]
        return ask(self.traits[id(type(array))].shape, array) or ""  # type: ignore[arg-type]
