"""Where a collector keeps pairs until it writes a run: in a table, or in buckets while keys are many."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator

from sengi.errors import NotFoldable
from sengi.shuffle.base import Partitioning, Workspace
from sengi.shuffle.native.buckets import BUCKETS, Buckets
from sengi.shuffle.native.spill import Assign, Spiller, bytes_to_spill
from sengi.shuffle.native.states import PAIR_HEADER
from sengi.shuffle.native.table import Filing, Table
from sengi.shuffle.runs import Run

_MANY_KEYS = 200_000  # from here on a table is slower than buckets, unless it folds most pairs away
_MOST_REPEATS = 3
_MOST_PARTITIONS = 16  # with more, each bucket would make many small blocks
_CACHED_LOG, _AMPLE_PER_KEY = 1 << 24, 1 << 14  # bytes. With so much for each key, a longer run would save nothing


class Store:
    def __init__(self, filing: Filing, partitioning: Partitioning, workspace: Workspace, assign: Assign) -> None:
        self.filing = filing
        self.buckets: Buckets | None = None
        self.may_use_buckets = not (
            filing.drops_repeats or partitioning.function or partitioning.partitions > _MOST_PARTITIONS
        )
        self._partitioning = partitioning
        self._workspace = workspace
        self._assign = assign
        self._new_table()

    @property
    def intake_address(self) -> int:
        return ctypes.addressof((self.buckets or self.table).state)

    @property
    def is_empty(self) -> bool:
        return self.buckets.is_empty if self.buckets else not self.table.state.count

    def has_room(self, pairs: int, size: int) -> bool:
        """It may also say no because writing a run now is quicker."""
        if self.buckets:
            return self.buckets.has_room(size)
        keys = self.table.state.count
        is_crowded = self.may_use_buckets and keys >= _MANY_KEYS
        is_ripe = self.table.stored >= max(_CACHED_LOG, keys * _AMPLE_PER_KEY)
        return bool(self.filing.terms or not (is_crowded or is_ripe)) and self.table.has_room(pairs, size)

    def absorb(self, address: int, size: int, pairs: int) -> bool:
        """Take in staged pairs, which need room unless it is empty. False if a value cannot be folded."""
        if self.buckets:
            self.buckets.absorb(address, size)
            return True
        is_taken = self.table.absorb(address, size, pairs)
        self.table.renew_allowance()
        return is_taken

    def write(self, wanted: int) -> Run:
        return self.spiller.write(self._partitioning, wanted, self._fill_from(self.buckets) if self.buckets else (0,))

    def empty(self, pairs: int) -> None:
        """Also take up buckets or give them up, going by the keys just written and the `pairs` that they came in."""
        keys = self.spiller.keys_written
        is_spread = keys >= _MANY_KEYS and (not self.filing.terms or pairs < _MOST_REPEATS * keys)
        if self.buckets and not self.buckets.is_even:
            self.may_use_buckets = False
        wants_buckets = is_spread and self.may_use_buckets
        if wants_buckets == bool(self.buckets):
            (self.buckets or self.table).empty()
            return
        self.buckets = Buckets(self.spiller.bounds(BUCKETS), self._workspace.memory) if wants_buckets else None
        self._new_table()

    def _new_table(self) -> None:
        self.table = Table(self.filing, self._workspace.memory, bytes_to_spill(self._partitioning))
        self.spiller = Spiller(self.table, self._workspace.scratch, self._assign)

    def _fill_from(self, buckets: Buckets) -> Iterator[int]:
        table, keys_per_byte = self.table, 0.0
        for stretches, shared in buckets.contents():
            total = sum(size for _, size in stretches)
            table.expect(total, int(total * keys_per_byte), stretches[0][1] // PAIR_HEADER)
            if not all(table.absorb(address, size, size // PAIR_HEADER) for address, size in stretches):
                raise NotFoldable
            keys_per_byte = table.state.count / total
            yield shared
            table.empty()
