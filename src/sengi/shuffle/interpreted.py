"""The shuffle in CPython, for input too small to repay native code."""

from __future__ import annotations

import heapq
import marshal
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from typing import Any

from sengi.shuffle import keys, values
from sengi.shuffle.base import Collector, Merge, Partitioning, Workspace
from sengi.shuffle.runs import BLOCK_SIZE, FRAGMENT, Segment, fragments, new_run
from sengi.shuffle.values import Piece

Fragment = tuple[bytes, int, bytes]

# What CPython spends on a key and its list, on a reference, and on an object for each byte that marshal needs for it.
_KEY_COST, _VALUE_COST, _COST_PER_BYTE = 400, 8, 5
_SMALL_INTS = frozenset(range(-5, 257))


class InterpretedCollector(Collector):
    def __init__(self, partitioning: Partitioning, workspace: Workspace, feeds_combiner: bool = False) -> None:
        super().__init__(partitioning, workspace, feeds_combiner)
        self._groups: defaultdict[Any, list[Any]] = defaultdict(list)
        self._memory = 0
        self._has_envelopes = False

    def take_pieces(self) -> Iterator[Piece] | None:
        """What `take_runs` and a merge would give, without the trip to disk. `None` if anything has spilled."""
        self.flush()
        if self._runs:
            return None
        groups, has_envelopes = self._take_groups()
        ordered, labels = _in_key_order(groups)
        pieces: Iterator[Piece] = zip(ordered, map(groups.pop, labels), strict=True)
        return values.open_envelopes(pieces) if has_envelopes else pieces

    def _absorb(self, batch: list[Any]) -> int:
        groups = self._groups
        new_keys, new_values = batch[::2], batch[1::2]
        known = len(groups)
        deque(map(list.append, map(groups.__getitem__, _labels(new_keys)), new_values), maxlen=0)
        fresh = len(groups) - known

        data = marshal.dumps(new_values, 2)
        self._has_envelopes = self._has_envelopes or values.may_hold_envelope(data)
        shared = len(data) <= values.HEADER_SIZE * (len(new_values) + 1) and _all_small_ints(new_values)
        key_size = len(keys.encode(new_keys[0])) + len(keys.encode(new_keys[-1]))
        self._memory += fresh * (_KEY_COST + 2 * key_size) + len(new_values) * _VALUE_COST
        self._memory += 0 if shared else min(len(data) * _COST_PER_BYTE, len(data) * 2 + 1024 * len(new_values))
        if self._memory > self.workspace.memory:
            self._spill()
        return len(data) + len(new_keys) * key_size // 2

    def _spill(self) -> None:
        groups, _ = self._take_groups()
        if not groups:
            return
        ordered, labels = _in_key_order(groups)
        entries = zip(map(self._partition, ordered), map(keys.encode, ordered), labels, strict=True)
        with new_run(self.workspace.scratch) as writer:
            for partition, share in groupby(sorted(entries, key=itemgetter(0)), itemgetter(0)):
                for block in _blocks(_cut((encoded, groups.pop(label)) for _, encoded, label in share)):
                    writer.add(partition, block)
        self._runs.append(writer.run)

    def _take_groups(self) -> tuple[dict[Any, list[Any]], bool]:
        taken = self._groups, self._has_envelopes
        self._groups, self._memory, self._has_envelopes = defaultdict(list), 0, False
        return taken

    def _partition(self, key: Any) -> int:
        count, function, bounds, *_ = self._partitioning
        if count == 1:
            return 0
        if function:
            return function(key)
        return keys.default_partition(key, count) if bounds is None else bisect_right(bounds, keys.encode(key))


class InterpretedMerge(Merge):
    def blocks(self) -> Iterator[bytes]:
        return _blocks(self.fragments())

    def pieces(self) -> Iterator[Piece]:
        return pieces_of(self.fragments())

    def fragments(self) -> Iterator[Fragment]:
        return heapq.merge(*map(self._read, self._segments), key=itemgetter(0))

    def _read(self, segment: Segment) -> Iterator[Fragment]:
        low, high = self._keys
        for block in segment.blocks:
            assert not block.packed_size
            segment.read_into(block, data := bytearray(block.size))
            for fragment in fragments(bytes(data)):
                if low <= fragment[0] and (not high or fragment[0] < high):
                    yield fragment


def pieces_of(parts: Iterable[Fragment]) -> Iterator[Piece]:
    for key, count, data in parts:
        piece = keys.decode(key), values.load(data, count)
        if values.may_hold_envelope(data):
            yield from values.open_envelopes(iter([piece]))
        else:
            yield piece


def _in_key_order(groups: Collection[Any]) -> tuple[list[Any], list[Any]]:
    """The keys, and their labels."""
    if {str}.issuperset(map(type, groups)):
        return (words := sorted(groups)), words
    ordered = sorted(zip(map(_key_of, groups), groups, strict=True), key=lambda pair: keys.encode(pair[0]))
    return [key for key, _ in ordered], [label for _, label in ordered]


def _labels(batch: list[Any]) -> list[Any]:
    """What canonical keys are filed under: text as it is, and the rest as bytes.

    Python hashes only those two with a secret. Numbers and tuples can be chosen to collide, which is quadratic.
    """
    with suppress(TypeError):
        "".join(batch)  # the quickest test that all are text
        return batch
    return list(map(_label, batch))


def _label(key: Any) -> Any:
    try:
        return key if type(key) is str else marshal.dumps(key, 2)
    except ValueError:  # it holds a Descending
        return keys.encode(key)


def _key_of(label: Any) -> Any:
    if type(label) is str:
        return label
    return keys.decode(label) if label[0] <= keys.DESCENDING else marshal.loads(label)  # marshal's tags are printable


def _all_small_ints(items: list[Any]) -> bool:
    """CPython keeps one copy of each, so a word count's ones cost only their references."""
    return type(items[0]) is int and values.SCALARS.issuperset(map(type, items)) and _SMALL_INTS.issuperset(items)


def _cut(groups: Iterable[tuple[bytes, list[Any]]]) -> Iterator[Fragment]:
    """Each key's values as fragments of about a block at most."""
    for key, group in groups:
        start, step = 0, 16
        while start < len(group):
            part = group[start : start + step]
            data = values.dump(part)
            yield key, len(part), data
            start += step
            if start < len(group):
                step = max(1, min(step * 16, step * BLOCK_SIZE // len(data)))


def _blocks(parts: Iterable[Fragment]) -> Iterator[bytes]:
    block = bytearray()
    for key, count, data in parts:
        block += FRAGMENT.pack(len(key), len(data), count)
        block += key
        block += data
        if len(block) >= BLOCK_SIZE:
            yield bytes(block)
            block.clear()
    if block:
        yield bytes(block)
