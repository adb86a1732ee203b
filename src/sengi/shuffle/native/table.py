"""The memory in which a collector keeps keys and values, and its growth."""

from __future__ import annotations

import ctypes
import os
from mmap import mmap
from typing import NamedTuple

from sengi import memory
from sengi.compiler.folds import Term
from sengi.compiler.layouts import address_of
from sengi.compiler.loader import Function, kernel
from sengi.shuffle.native.states import RECENT_PAIR_SIZE, RECENT_PAIRS, SMALL_CODES, Spilling, entry_size

_KERNELS = "sengi.shuffle.native.kernels"
_SMALLEST = 1 << 10  # entries
_SPARSE_UP_TO = 1 << 22  # bytes. Collisions cost more than a sparse table, until it outgrows the cache
_LONGEST_LEASH = 1 << 24  # so that the collector gets to see whether it should spill early
GROWTH_PER_BYTE = 7  # the most that a staged byte can add to the memory in use


class Filing(NamedTuple):
    """What a table does with values. Its kernels are compiled for this. The first three are as in `Fold`."""

    terms: tuple[Term, ...] = ()
    width: int = 0
    drops_repeats: bool = False
    floats: tuple[int, ...] = ()
    """The folded fields that are floats."""
    by_task: bool = False
    """Whether it counts each task's keys."""

    def of_partials(self, terms: int) -> Filing:
        """One with the same entries, whose values are partial results for so many terms, which start with its own."""
        merging = tuple(("sum" if name == "count" else name, place) for place, (name, _) in enumerate(self.terms))
        floats = [place for place, (name, field) in enumerate(self.terms) if name != "count" and field in self.floats]
        return self._replace(terms=merging, width=terms if terms > 1 else 0, floats=tuple(floats))


class Table:
    def __init__(self, filing: Filing, budget: int, bytes_to_spill: int) -> None:
        """`bytes_to_spill` is what each key will need then, and is part of the budget."""
        self.filing = filing
        self.state = Spilling(seed=int.from_bytes(os.urandom(8), signed=True), task=1)
        self._budget = budget
        self._bytes_to_spill = bytes_to_spill
        self._entry_size = entry_size(len(filing.terms))
        self._room = 0
        self._is_dirty, self._is_sparse = False, True
        self._kernels: dict[str, Function] = {}
        self.take_values_as(filing)
        self._recent_pairs = memory.allocate(RECENT_PAIRS * RECENT_PAIR_SIZE * filing.drops_repeats)
        self.state.recent_pairs = address_of(self._recent_pairs)
        self._new_entries(_SMALLEST)

    def kernel(self, name: str) -> Function:
        """A function of the table's state, compiled for its filing."""
        if name not in self._kernels:
            self._kernels[name] = kernel(f"{_KERNELS}.{name}", **self.filing._asdict())
        return self._kernels[name]

    def take_values_as(self, filing: Filing) -> None:
        self.intake = filing
        self._absorb = kernel(f"{_KERNELS}.grouping:absorb", **filing._asdict())
        self.state.absorb = self._absorb.address

    def has_room(self, keys: int, size: int) -> bool:
        """Whether it would stay within its budget with so many more keys, and staged pairs of this size."""
        return self._spare(keys) >= 2 * size and self.stored + size <= self._room

    @property
    def wants_small_pairs(self) -> bool:
        """Where sizes are mixed, choosing between the two forms would cost more than the small one saves."""
        terms, width, _, floats, _ = self.intake
        return bool(terms) and not width and not floats and 2 * self.state.small_keys > self.state.count

    @property
    def stored(self) -> int:
        state = self.state
        return state.long_keys - self._long_keys_start + state.log_end - state.log if self._room else 0

    def absorb(self, address: int, size: int, pairs: int) -> bool:
        """Take in staged pairs, which need room unless the table is empty. False if a value cannot be folded."""
        state = self.state
        if self._is_dirty:
            self._is_dirty = False
            ctypes.memset(state.entries, 0, state.capacity * self._entry_size)
        self._reserve(size)
        if state.count + pairs > state.most_keys:
            old, state.old_entries, state.old_capacity = self._entries, state.entries, state.capacity
            self._new_entries(self._capacity_for(state.count + pairs))
            if state.count:
                self.kernel("grouping:rehash")(state)
            old.close()
        state.pairs, state.pairs_end = address, address + size
        return bool(self._absorb(state))

    def renew_allowance(self) -> None:
        self.state.allowance = min(self._spare(0), self._room - self.stored, _LONGEST_LEASH) // GROWTH_PER_BYTE

    def expect(self, size: int, keys: int, pairs: int) -> None:
        """Make room in an empty table for pairs of this total size, which come in batches of about `pairs`.

        It uses no more entries than so many keys need, since all are wiped and searched each time that it is filled.
        """
        self._reserve(size)
        self._is_sparse, self.state.capacity = False, _SMALLEST
        self._use_entries(self._capacity_for(keys + max(pairs, keys // 2)))

    def empty(self) -> None:
        state = self.state
        self._is_dirty, state.allowance = True, 0  # it is wiped only if it is used again
        if state.small_keys:
            self._forget_small_entries()
        state.long_keys, state.log_end = self._long_keys_start, state.log
        state.count = state.small_keys = state.values_size = state.task_keys = state.largest_batch = state.magnitude = 0

    def _reserve(self, size: int) -> None:
        """Only an empty table may be asked for more room than it has."""
        if size > self._room:
            self._room, state = max(size, self._budget), self.state
            self._long_keys, self._log = memory.allocate(self._room), memory.allocate(self._room)
            self._long_keys_start = state.long_keys = address_of(self._long_keys)
            state.log = state.log_end = address_of(self._log)

    def _spare(self, keys: int) -> int:
        count = self.state.count + keys
        used = self._capacity_for(count) * self._entry_size + count * self._bytes_to_spill
        return self._budget - used - self.stored - self.state.values_size

    def _capacity_for(self, count: int) -> int:
        capacity = self.state.capacity
        while count > self._most_keys(capacity):
            capacity *= 2
        return capacity

    def _most_keys(self, capacity: int) -> int:
        size = capacity * self._entry_size
        is_dense = not self._is_sparse or 3 * size > self._budget
        return int(capacity * (0.8 if is_dense else 0.25 if size < _SPARSE_UP_TO else 0.5))

    def _new_entries(self, capacity: int) -> None:
        self._entries: mmap = memory.allocate(capacity * self._entry_size)
        self._use_entries(capacity)
        self._forget_small_entries()

    def _use_entries(self, capacity: int) -> None:
        while capacity * self._entry_size > len(self._entries):
            capacity //= 2
        state = self.state
        state.entries, state.capacity, state.most_keys = address_of(self._entries), capacity, self._most_keys(capacity)

    def _forget_small_entries(self) -> None:
        self._small_entries = memory.allocate(8 * SMALL_CODES + 8, sparse=True)
        self.state.small_entries = address_of(self._small_entries)
