"""The memory in which a collector keeps keys and values, and its growth."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable
from mmap import mmap

from sengi import memory
from sengi.compiler.folds import Fold
from sengi.compiler.layouts import address_of
from sengi.compiler.loader import kernel
from sengi.shuffle.native.states import ITEM_SIZE, Spilling, entry_size

_SMALLEST = 1 << 10  # entries
_SPARSE_UP_TO = 1 << 24  # bytes. Collisions cost more than a sparse table, until it outgrows the cache
_TO_SORT = 2 * ITEM_SIZE + 8  # bytes for each key


class Table:
    def __init__(self, fold: Fold, budget: int) -> None:
        self.fold = fold
        self.state = Spilling(seed=int.from_bytes(os.urandom(8), signed=True), task=1)
        self.largest_batch = 0
        self._budget = budget
        self._entry_size = entry_size(len(fold.terms), fold.drops_repeats)
        self._absorb = self.kernel("grouping:absorb")
        self._room = 0
        self._new_entries(_SMALLEST)

    def kernel(self, name: str) -> Callable[[], int]:
        """A function of the table's state, compiled for its fold."""
        return kernel(f"sengi.shuffle.native.kernels.{name}", **self.fold._asdict()).bound(self.state)

    def has_room(self, keys: int, size: int) -> bool:
        """Whether it would stay within its budget with so many more keys, and staged pairs of this size."""
        state = self.state
        count, stored = state.count + keys, self.stored + size
        needed = self._capacity_for(count) * self._entry_size + count * _TO_SORT + stored + state.values_size + size
        return needed <= self._budget and stored <= self._room

    @property
    def stored(self) -> int:
        state = self.state
        return state.long_keys - self._long_keys_start + state.log_end - state.log if self._room else 0

    def absorb(self, address: int, size: int, pairs: int) -> bool:
        """Take in staged pairs, which need room unless the table is empty. False if a value cannot be folded."""
        state = self.state
        if size > self._room:
            self._room = max(size, self._budget)
            self._long_keys, self._log = memory.allocate(self._room), memory.allocate(self._room)
            self._long_keys_start = state.long_keys = address_of(self._long_keys)
            state.log = state.log_end = address_of(self._log)
        if (capacity := self._capacity_for(state.count + pairs)) > state.capacity:
            old, state.old_entries, state.old_capacity = self._entries, state.entries, state.capacity
            self._new_entries(capacity)
            if state.count:
                self.kernel("grouping:rehash")()
            old.close()
        self.largest_batch = max(self.largest_batch, size)
        state.pairs, state.pairs_end = address, address + size
        return bool(self._absorb())

    def empty(self) -> None:
        state = self.state
        ctypes.memset(state.entries, 0, state.capacity * self._entry_size)
        state.long_keys, state.log_end = self._long_keys_start, state.log
        state.count = state.values_size = state.last_value = state.task_keys = self.largest_batch = 0

    def _capacity_for(self, count: int) -> int:
        capacity = self.state.capacity
        while True:
            size = capacity * self._entry_size
            is_last = 3 * size > self._budget
            if count <= capacity * (0.8 if is_last else 0.25 if size < _SPARSE_UP_TO else 0.5):
                return capacity
            capacity *= 2

    def _new_entries(self, capacity: int) -> None:
        self._entries: mmap = memory.allocate(capacity * self._entry_size)
        self.state.entries, self.state.capacity = address_of(self._entries), capacity
