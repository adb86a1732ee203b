"""Writing a table as a sorted run."""

from __future__ import annotations

import ctypes
from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from mmap import mmap

from sengi import memory
from sengi.compiler.layouts import address_of
from sengi.compiler.loader import kernel
from sengi.shuffle import keys
from sengi.shuffle.base import Partitioning
from sengi.shuffle.native.packing import Packer
from sengi.shuffle.native.states import INLINE_KEY, ITEM_SIZE, KEY_SIZE, SPARE_ITEMS, UNKNOWN_PARTITION, Spilling
from sengi.shuffle.native.table import Table
from sengi.shuffle.runs import BLOCK_SIZE, INDEX_KEY_SIZE, Partials, Run, RunWriter, new_run

Assign = Callable[[Spilling, Callable[[int], bytes]], int]
"""Given a way to each key, fills in the partitions that native code can find. Returns how many are left."""

_STRETCHES_PER_ITEM = 12  # bytes: a stretch has two items at least
_PER_TERM = 16
_FEWEST_PACKED_KEYS, _SMALL_FRAGMENT = 500_000, 64
_CURSOR_SIZE = _RANK_SIZE = 4


def bytes_to_spill(partitioning: Partitioning) -> int:
    """For each key."""
    return ITEM_SIZE * (1 if _is_cut(partitioning) else 2) + 2 * _CURSOR_SIZE


def _is_cut(partitioning: Partitioning) -> bool:
    """Whether each partition is a stretch of the sorted keys."""
    return partitioning.partitions == 1 or (partitioning.bounds is not None and not partitioning.function)


class Spiller:
    """Keeps its working memory from one run to the next, since fresh pages are slow."""

    def __init__(self, table: Table, scratch: str, assign: Assign) -> None:
        self.keys_written = 0
        """In the last run."""
        self._keys_ever = 0
        self._packer = Packer()
        self._table = table
        self._state = table.state
        self._scratch = scratch
        self._assign = assign
        self._buffers: dict[str, mmap] = {}

    def write(self, partitioning: Partitioning, wanted: int, fillings: Iterable[int]) -> Run:
        """Each of the `fillings` leaves the next keys in the table, and gives how many first bytes they all share."""
        state, magnitude = self._state, 0
        state.wanted, self.keys_written = wanted, 0
        with new_run(self._scratch) as writer:
            for state.shared in fillings:
                self.keys_written += self._gather("gather")
                for_sorting = (ITEM_SIZE + _RANK_SIZE) * min(state.count, SPARE_ITEMS)
                self._provide("spare", max(for_sorting, 0 if _is_cut(partitioning) else ITEM_SIZE * state.count))
                self._provide("pending", _STRETCHES_PER_ITEM * state.count, sparse=True)
                self._run("sort")
                self._write_items(writer, *self._partition(partitioning), self._is_much())
                magnitude += state.magnitude
        return self._labelled(writer.run, magnitude)

    def write_unsorted(self) -> Run:
        """The keys of a table that folds, in the order in which they first came."""
        count = self._gather("gather_in_order")
        with new_run(self._scratch) as writer:
            self._write_items(writer, self._state.items, [self._state.items + ITEM_SIZE * count])
        return self._labelled(writer.run, self._state.magnitude)

    def bounds(self, parts: int) -> list[bytes]:
        """The starts of keys that cut what was last written into equal parts."""
        return [self._key(self._state.item_count * part // parts)[:INDEX_KEY_SIZE] for part in range(1, parts)]

    def _is_much(self) -> bool:
        """Whether enough has been written to repay compiling the packer."""
        self._keys_ever += self._state.item_count
        return self._keys_ever >= _FEWEST_PACKED_KEYS

    def _labelled(self, run: Run, magnitude: int) -> Run:
        filing = self._table.filing
        partials = Partials(filing.floats, magnitude) if filing.terms else None
        return {partition: segment._replace(folded=partials) for partition, segment in run.items()}

    def _gather(self, name: str) -> int:
        state = self._state
        self._provide("items", ITEM_SIZE * state.count)
        self._provide("cursors", 0 if self._table.filing.terms else _CURSOR_SIZE * state.count)
        self._provide("values", state.values_size)
        state.item_count = self._table.kernel(f"spilling:{name}")(state)
        return state.item_count

    def _write_items(self, writer: RunWriter, start: int, ends: Sequence[int], packs: bool = False) -> None:
        state, table = self._state, self._table
        self._provide("block", 2 * (BLOCK_SIZE + state.largest_batch) + _PER_TERM * len(table.filing.terms))
        fill, block, state.item = table.kernel("spilling:fill_block"), memoryview(self._buffers["block"]), start
        for partition, state.items_end in enumerate(ends):
            while state.item < state.items_end:
                first, filled = state.item, block[: fill(state)]
                is_packed = packs and len(filled) < (state.item - first) // ITEM_SIZE * _SMALL_FRAGMENT
                writer.add(partition, filled, self._packer.pack(filled) if is_packed else b"")

    def _partition(self, partitioning: Partitioning) -> tuple[int, Sequence[int]]:
        """Where the items start once they are in order of partition, and where each partition's end."""
        state, (count, function, bounds, *_) = self._state, partitioning
        if _is_cut(partitioning):
            ends = [bisect_left(range(state.item_count), bound, key=self._key) for bound in bounds or ()]
            return state.items, [state.items + ITEM_SIZE * end for end in (*ends, state.item_count)]
        partitions, dealt = array("I", [UNKNOWN_PARTITION]) * state.item_count, array("q", bytes(8 * count))
        state.partitions, state.partition_ends, state.partition_count = address_of(partitions), address_of(dealt), count
        if self._assign(state, self._key) if function else self._run("hash_partitions"):
            for index in compress(range(state.item_count), map(UNKNOWN_PARTITION.__eq__, partitions)):
                key = keys.decode(self._key(index))
                partitions[index] = function(key) if function else keys.default_partition(key, count)
        self._run("deal_partitions")
        return state.spare, dealt

    def _key(self, index: int) -> bytes:
        entry = _word_at(self._state.items + ITEM_SIZE * index + 8).value
        size = _word_at(entry + KEY_SIZE).value & 0xFFFFFFFF
        return ctypes.string_at(entry if size <= INLINE_KEY else _word_at(entry + 8).value, size)

    def _run(self, name: str) -> int:
        return kernel(f"sengi.shuffle.native.kernels.sorting:{name}")(self._state)

    def _provide(self, name: str, size: int, sparse: bool = False) -> None:
        if len(self._buffers.get(name, b"")) < size + memory.PADDING:
            self._buffers[name] = memory.allocate(size + size // 4, sparse=sparse)
        setattr(self._state, name, address_of(self._buffers[name]))


_word_at = ctypes.c_int64.from_address
