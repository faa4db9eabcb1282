"""The handles that a survey looks for, and the record of what it has found."""

from typing import Any

from .native import add_referrer, forget_referrers

# As in inventory.c and recording.h.
IS_MANAGED, HAS_RISEN, IS_CLIMBING = 1, 2, 4
AT_FAILURE, REFERRERS_MAX = 1, 8

# Smaller values are ids, which any number may equal by chance.
LEAST_ADDRESS = 1 << 16
# So many handles may be one leak even if each has a stack of its own.
SPREAD = 100
TALLIES_MAX = 2048


class Group:
    """Handles of one tally whose paths differ only in their indices and keys."""

    def __init__(self, path: Any, shape: str) -> None:
        self.path, self.shape, self.count, self.size = path, shape, 0, 0


class Holdings:
    def __init__(self, table: bytes, occasion: str) -> None:
        words = memoryview(table).cast("Q")
        self.occasion = occasion
        self.keys, self.tallies, self.sizes, flags = (words[start::4].tolist() for start in range(4))
        managed = {key for key, own in zip(self.keys, flags, strict=True) if own & IS_MANAGED}
        self.all = {key for key in self.keys if key >= LEAST_ADDRESS}
        # A framework's block is kept by the framework's object, and not by whatever knows its address.
        self.raw = self.all - managed
        mark = {"step": IS_CLIMBING, "exit": HAS_RISEN}.get(occasion, 0)
        marked = {key for key, own in zip(self.keys, flags, strict=True) if own & mark == mark} & self.all
        if occasion == "exit" and not marked and len(self.all) >= SPREAD:
            marked = self.all
        # The search ends once these are found. Beside a pool's blocks, the rest is mostly its segments.
        self.sought = marked if occasion == "request" else marked & managed or marked

    def record(self, found: dict[int, tuple[Any, str]], replaces_all: bool) -> None:
        """`found` has the path and the shape for each key."""
        groups: dict[int, dict[str, Group]] = {}
        live: dict[int, int] = {}
        for key, tally, size in zip(self.keys, self.tallies, self.sizes, strict=True):
            live[tally] = live.get(tally, 0) + 1
            if key in found:
                path, shape = found[key]
                own = groups.setdefault(tally, {})
                group = own.get(path.pattern) or own.setdefault(path.pattern, Group(path, shape))
                if path.rank < group.path.rank:
                    group.path, group.shape = path, shape
                group.count += 1
                group.size += size
        at_failure = self.occasion == "failure"
        weights = {tally: sum(g.size + g.count * 4096 for g in own.values()) for tally, own in groups.items()}
        for tally in sorted(groups, key=weights.__getitem__, reverse=True)[:TALLIES_MAX]:
            # What has since been freed is still best explained by the survey that saw it.
            if not forget_referrers(tally, at_failure, (1 << 64) - 1 if replaces_all else live[tally]):
                continue
            commonest = sorted(groups[tally].values(), key=lambda group: -group.count)[:REFERRERS_MAX]
            for place, group in enumerate(commonest):
                flags = group.path.flags | AT_FAILURE * at_failure
                texts = group.path.pattern, group.path.text, group.shape
                add_referrer(tally, place, flags, group.count, group.size, *texts)
