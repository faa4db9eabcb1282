"""Finds the objects that own handles, each by the shortest way from the first root that leads to it."""

import gc
import sys
from typing import Any

from .holdings import Holdings
from .inspection import HEAP_TYPE, Module, attributes, imported, is_a, of_class, variables
from .native import contents
from .owners import Traits, ask, saved_by, traits_of
from .paths import GARBAGE, LIBRARY, Graph, Namer, Root, function_name, printable

LEAVES = set(map(id, (bytes, float, bool, type(None), type(sys._getframe().f_code))))


def is_installed(names: dict[str, Any]) -> bool:
    file, standard = names.get("__file__"), imported("os", "__file__")
    if type(file) is not str:
        return True
    return "-packages/" in file or (type(standard) is str and file.startswith(standard.rpartition("/")[0]))


class Search:
    def __init__(self, held: Holdings) -> None:
        self.held = held
        self.parents: dict[int, Any] = dict.fromkeys(
            map(id, (held, vars(held), *vars(held).values(), *held.sample))
        )
        self.reached: list[Any] = []  # so that no id is used again
        self.traits: dict[int, Traits] = {}
        self.plain: set[int] = set()  # the classes that have nothing to examine
        self.owners: dict[int, Any] = {}
        self.bearers: dict[int, Any] = {}  # objects that only have a handle's value in them
        self.graphs: list[tuple[Any, Any]] = []
        self.nodes: dict[int, Any] = {}
        self.saved_names: dict[int, list[str]] = {}

    def is_done(self) -> bool:
        return self.held.sought <= self.owners.keys()

    def examine(self, subject: Any) -> list[Any]:
        """Returns what it refers to unseen."""
        kind = type(subject)
        traits = self.traits.get(id(kind)) or self.traits.setdefault(id(kind), traits_of(kind))
        if not (
            traits.key or traits.hidden or (traits.size and self.held.raw) or kind is Root or kind is Graph
        ):
            self.plain.add(id(kind))
        if traits.key:
            key = ask(traits.key, subject)
            if key in self.held.all:
                self.owners.setdefault(key, subject)
        elif self.held.raw and traits.size:
            for key in self.held.raw.intersection(memoryview(contents(subject, traits.size)).cast("Q")):
                self.bearers.setdefault(key, subject)
        if traits.graph and (node := ask(traits.graph, subject)) is not None:
            self.graphs.append((subject, node))
        return list((ask(traits.hidden, subject) or {}).values()) if traits.hidden else []

    def spread(self, starts: list[tuple[Any, list[Any]]]) -> None:
        """Takes holders with their members. This loop runs for every reference in the process."""
        parents, raw, referents = self.parents, self.held.raw, gc.get_referents
        keys, plain = self.held.all, self.plain
        given = {id(holder): members for holder, members in starts}
        queue = [holder for holder, _ in starts]
        self.reached.append(queue)
        for holder in queue:
            if id(holder) in keys:  # a pool's block
                self.owners[id(holder)] = holder
            if id(type(holder)) in plain:
                members = referents(holder)
            elif id(holder) in given:
                members = given[id(holder)]
            else:
                members = referents(holder) + self.examine(holder)
            for member in members:
                kind = type(member)
                if kind is int:
                    if member in raw and id(member) not in parents:
                        parents[id(member)] = holder
                        self.bearers.setdefault(member, member)
                elif kind is not str and id(member) not in parents and id(kind) not in LEAVES:
                    parents[id(member)] = holder
                    queue.append(member)

    def start_at(self, roots: list[Root]) -> None:
        self.spread([(root, list(dict.values(root.names))) for root in roots])

    def follow_graphs(self) -> None:
        """Where one loss is added to another, the graph of the last holds them all."""
        while self.graphs and not self.is_done():
            graphs, self.graphs, starts = self.graphs, [], []
            for tensor, first in graphs:
                graph, saved, nodes = Graph(), [], [first]
                for node in nodes:
                    if node is not None and id(node) not in self.nodes:
                        self.nodes[id(node)] = node
                        saved += saved_by(node, self.saved_names)
                        nodes += (edge[0] for edge in ask(lambda one: one.next_functions, node) or ())
                self.parents[id(graph)] = tensor
                starts.append((graph, saved))
            self.spread(starts)

    def module_roots(self) -> list[Root]:
        """A path begins at a module, so none is to lead through one."""
        roots = []
        self.parents[id(sys.modules)] = None
        for name, module in list(sys.modules.items()):
            if is_a(type(module), Module) and id(module) not in self.parents:
                names = attributes(module)
                root = Root(printable(name), LIBRARY * (name != "__main__" and is_installed(names)), names)
                self.parents[id(module)] = self.parents[id(names)] = root
                roots.append(root)
        return roots

    def frame_roots(self) -> list[Root]:
        """No variable may end up with this function's own frame, or that cycle would keep all the rest."""
        roots, frames = [], list(sys._current_frames().values())
        while frames:
            frame = frames.pop()
            if not frame.f_code.co_filename.startswith("<caulk "):
                is_library = frame.f_globals.get("__name__") != "__main__" and is_installed(frame.f_globals)
                roots.append(
                    Root(f"{function_name(frame)} -> local ", LIBRARY * is_library, variables(frame))
                )
            self.parents[id(frame)] = None
            if frame.f_back:
                frames.append(frame.f_back)
        return roots

    def follow_the_rest(self, everything: list[Any]) -> None:
        """As the collector does: what has more references than the others make is kept from outside."""
        rest = [one for one in everything if id(one) not in self.parents]
        everything.clear()
        inner = dict.fromkeys(map(id, rest), 0)
        for number in map(id, gc.get_referents(*rest)):
            if number in inner:
                inner[number] += 1
        # The list and the call have one each.
        outer = [
            rest[i] for i, count in enumerate(map(sys.getrefcount, rest)) if count > inner[id(rest[i])] + 2
        ]
        self.spread([(Root("native code -> ", LIBRARY), outer)])
        self.follow_graphs()
        self.follow_garbage([one for one in rest if id(one) not in self.parents])
        self.follow_graphs()

    def follow_garbage(self, garbage: list[Any]) -> None:
        """Going from any of it to what refers to that leads into a cycle, where its path is to begin."""
        referrers = {id(member): holder for holder in garbage for member in gc.get_referents(holder)}
        root = Root("a cycle that awaits the garbage collector -> ", GARBAGE)
        for member in garbage:
            met: dict[int, Any] = {}
            while id(member) not in self.parents and id(member) not in met:
                met[id(member)] = member
                member = referrers.get(id(member), member)
            if id(member) in met:
                cycle = list(met.values())[list(met).index(id(member)) :]
                own = (one for one in cycle if of_class(type(one), "__flags__") & HEAP_TYPE)
                self.spread([(root, [next(own, member)])])


def search_for(held: Holdings) -> None:
    everything = gc.get_objects()
    search = Search(held)
    modules, frames = search.module_roots(), search.frame_roots()
    pending = Root("the exception being handled", names={"value": sys.exc_info()[1]})
    search.start_at([root for root in modules if root.text == "__main__"])
    for roots in (
        [root for root in modules if not root.flags],
        [root for root in frames if not root.flags] + [pending],
        [],
        [root for root in modules if root.flags],
        [root for root in frames if root.flags],
        [],
    ):
        if search.is_done() and roots and roots[0].flags:
            break
        search.start_at(roots) if roots else search.follow_graphs()
    if not search.is_done():
        search.follow_the_rest(everything)
    held.record(search.bearers | search.owners, Namer(search.parents, search.traits))


def record_referrers(held: Holdings) -> None:
    """Meanwhile no other thread runs, no garbage is collected, and no tensor's subclass is consulted."""
    was_enabled, interval = gc.isenabled(), sys.getswitchinterval()
    unmodified = imported("torch._C", "DisableTorchFunction")
    try:
        gc.disable()
        sys.setswitchinterval(1000)
        with unmodified() if unmodified else memoryview(b""):
            search_for(held)
    finally:
        sys.setswitchinterval(interval)
        if was_enabled:
            gc.enable()
