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
# Of each tally, about so many handles are enough to tell its keepers.
SAMPLE = 4096
TALLIES_MAX = 2048


class Group:
    """Handles of one tally whose paths differ only in their indices and keys."""

    def __init__(self, path: Any, owner: Any) -> None:
        self.path, self.owner, self.count, self.size = path, owner, 0, 0


class Holdings:
    def __init__(self, table: bytes, occasion: str, is_partial: bool) -> None:
        words = memoryview(table).cast("Q")
        self.occasion, self.is_partial = occasion, is_partial
        keys, tallies, sizes, flags = (words[start::4] for start in range(4))
        rows: dict[int, list[int]] = {}
        for row, tally in enumerate(tallies):
            rows.setdefault(tally, []).append(row)
        self.live = {tally: len(own) for tally, own in rows.items()}
        # Each stands for so many. An odd stride keeps clear of what alternates.
        strides = {tally: live // SAMPLE | 1 for tally, live in self.live.items()}
        chosen = [
            row for tally, own in rows.items() for row in own[:: strides[tally]] if keys[row] >= LEAST_ADDRESS
        ]
        self.sample = [(keys[row], tallies[row], sizes[row], strides[tallies[row]]) for row in chosen]
        self.all = {keys[row] for row in chosen}
        managed = {keys[row] for row in chosen if flags[row] & IS_MANAGED}
        # A framework's block is kept by the framework's object, and not by whatever knows its address.
        self.raw = self.all - managed
        mark = {"step": IS_CLIMBING, "exit": HAS_RISEN}.get(occasion, 0)
        marked = {keys[row] for row in chosen if flags[row] & mark == mark}
        if occasion == "exit" and not marked and len(self.all) >= SPREAD:
            marked = self.all
        # The search ends once these are found. Beside a pool's blocks, the rest is mostly its segments.
        self.sought = marked if occasion == "request" else marked & managed or marked

    def record(self, owners: dict[int, Any], namer: Any) -> None:
        groups: dict[int, dict[str, Group]] = {}
        for key, tally, size, stride in self.sample:
            if key in owners:
                path = namer.describe(owners[key])
                own = groups.setdefault(tally, {})
                group = own.get(path.pattern) or own.setdefault(path.pattern, Group(path, owners[key]))
                if path.rank < group.path.rank:
                    group.path, group.owner = path, owners[key]
                group.count += stride
                group.size += stride * size
        at_failure = self.occasion == "failure"
        weights = {tally: sum(g.size + g.count * 4096 for g in own.values()) for tally, own in groups.items()}
        for tally in sorted(groups, key=weights.__getitem__, reverse=True)[:TALLIES_MAX]:
            # What has since been freed is still best explained by the survey that saw it.
            if not forget_referrers(
                tally, at_failure, (1 << 64) - 1 if self.is_partial else self.live[tally] * 1001 // 1000
            ):
                continue
            commonest = sorted(groups[tally].values(), key=lambda group: -group.count)[:REFERRERS_MAX]
            for place, group in enumerate(commonest):
                flags = group.path.flags | AT_FAILURE * at_failure
                texts = group.path.pattern, group.path.text, namer.shape_of(group.owner)
                add_referrer(tally, place, flags, group.count, group.size, *texts)
